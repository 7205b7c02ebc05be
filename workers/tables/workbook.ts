import { unzipSync } from 'fflate';
import readWorkbook from 'read-excel-file/universal';
import { InputError, messageOf } from '../../core/errors.ts';
import { checkDocumentSize, readBytes } from './file-content.ts';
import type { Batches, RawRow } from './raw-row.ts';

const LONGEST_EXCEL_TEXT = 32_767;
const CUT_BY_EXCEL = 'a cell has 32,767 characters, which is where Excel cuts text; use CSV or JSON Lines';

/** Every sheet of an xlsx workbook, in order. */
export async function* workbookRows(path: string): Batches {
  const sheets = await readSheets(await readBytes(path));
  for (const { sheet, data } of sheets) {
    yield data.map((cells, index): RawRow => {
      const place = { line: index + 1, sheet };
      const cut = cells.some((cell) => typeof cell === 'string' && cell.length === LONGEST_EXCEL_TEXT);
      return cut ? { ...place, problem: CUT_BY_EXCEL } : { ...place, cells: cells.map(plainCell) };
    });
  }
}

async function readSheets(bytes: Buffer): ReturnType<typeof readWorkbook<number>> {
  try {
    let unpacked = 0;
    unzipSync(bytes, {
      filter({ originalSize }): boolean {
        unpacked += originalSize;
        return false;
      },
    });
    checkDocumentSize(unpacked);
    return await readWorkbook(new Blob([bytes]), { trim: false });
  } catch (error) {
    if (error instanceof InputError) throw error;
    throw new InputError(
      `it is not a readable xlsx workbook (${messageOf(error)}); if a zip file, unpack it`,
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
