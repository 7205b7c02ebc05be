import { unzipSync } from 'fflate';
import readWorkbook from 'read-excel-file/universal';
import { InputError, messageOf } from '../../core/errors.ts';
import { checkDocumentSize, readBytes } from './file-content.ts';
import { LIMITS } from './limits.ts';
import { type Batches, isBlank, type RawRow } from './raw-row.ts';

const BATCH_ROWS = 1000;
const FILLED_CELL = /\sr="([A-Z]{1,3})(\d+)"[^<>/]{0,200}>/g;
const LONGEST_EXCEL_TEXT = 32_767;
const CUT_BY_EXCEL = 'a cell has 32,767 characters, which is where Excel cuts text; use CSV or JSON Lines';

/** Every sheet of an xlsx workbook, in order. */
export async function* workbookRows(path: string): Batches {
  const sheets = await readSheets(await readBytes(path));
  for (const { sheet, data } of sheets) {
    let batch: RawRow[] = [];
    for (const [index, cells] of data.entries()) {
      if (cells.every(isBlank)) continue;
      const place = { line: index + 1, sheet };
      const cut = cells.some((cell) => typeof cell === 'string' && cell.length === LONGEST_EXCEL_TEXT);
      batch.push(cut ? { ...place, problem: CUT_BY_EXCEL } : { ...place, cells: cells.map(plainCell) });
      if (batch.length < BATCH_ROWS) continue;
      yield batch;
      batch = [];
    }
    yield batch;
  }
}

async function readSheets(bytes: Buffer): ReturnType<typeof readWorkbook<number>> {
  try {
    checkSize(bytes);
    return await readWorkbook(new Blob([bytes]), { trim: false });
  } catch (error) {
    if (error instanceof InputError) throw error;
    throw new InputError(
      `it is not a readable xlsx workbook (${messageOf(error)}); if a zip file, unpack it`,
    );
  }
}

/** The library fills in every empty cell up to a sheet's last, so one stray value can exhaust the memory. */
function checkSize(workbook: Buffer): void {
  let unpacked = 0;
  const sheets = unzipSync(workbook, {
    filter({ name, originalSize }): boolean {
      unpacked += originalSize;
      checkDocumentSize(unpacked);
      return name.includes('worksheets/');
    },
  });
  let cells = 0;
  for (const xml of Object.values(sheets)) {
    let [rows, columns] = [0, 0];
    for (const [, letters = '', row] of new TextDecoder().decode(xml).matchAll(FILLED_CELL)) {
      rows = Math.max(rows, Number(row));
      columns = Math.max(
        columns,
        [...letters].reduce((sum, letter) => 26 * sum + letter.charCodeAt(0) - 64, 0),
      );
    }
    cells += rows * columns;
  }
  if (cells > LIMITS.workbookCells) {
    const limit = LIMITS.workbookCells.toLocaleString('en-US');
    throw new InputError(
      `its sheets span over ${limit} cells, which is the limit; delete stray cells, or use CSV`,
    );
  }
}

/** A workbook's times have no zone, and are fractions of a day that may fall just short of their second. */
function plainCell(cell: unknown): unknown {
  if (!(cell instanceof Date)) return cell;
  const [date = '', time] = new Date(Math.round(cell.getTime() / 1000) * 1000).toISOString().split(/[T.]/);
  if (date < '1905') return time;
  return time === '00:00:00' ? date : `${date} ${time}`;
}
