import { InputError } from '../../core/errors.ts';
import type { Columns } from '../tables/columns.ts';
import { type Batches, type Cells, isBlank, type RawRow } from '../tables/raw-row.ts';
import { firstHeader, type Header, headerAt } from './wide-header.ts';

/** Closes may hold a stray negative number. Of returns, about half are negative. */
const MOST_NEGATIVE_SHARE = 0.1;
const NO_CLOSES =
  'it has a column for each ticker, and negative numbers, so they are not closes; give closes, or returns as a long table of ticker, date and RET';

/** Gives each ticker a row of its own, where a table has them side by side. Any other layout passes through. */
export async function* unstackTickers(batches: Batches, columns: Columns<string>): Batches {
  let header: Header | null | undefined;
  let sheet: string | undefined;
  for await (const batch of batches) {
    if (batch.length === 0) continue;
    let start = 0;
    // No batch spans two sheets.
    if (header === undefined || batch[0]?.sheet !== sheet) [header, start] = firstHeader(batch, columns);
    sheet = batch[0]?.sheet;
    if (!header) {
      yield batch;
      continue;
    }
    const rows: RawRow[] = [];
    for (let at = start; at < batch.length; at++) {
      const row = batch[at] as RawRow;
      // Files that were joined end to end may each have other tickers.
      const next: Header | null = headerAt(batch, at, columns);
      if (next) [header, at] = [next, at + next.rows - 1];
      else rows.push(...('cells' in row ? unstack(row, header) : [row]));
    }
    if (header.bare && rows.filter(isNegative).length > rows.length * MOST_NEGATIVE_SHARE)
      throw new InputError(NO_CLOSES);
    yield rows;
  }
}

function unstack(row: Cells, { tickers, dateAt, width }: Header): RawRow[] {
  if (row.cells.slice(1).every(isBlank)) return [];
  // A cell too many, as from a bare 1,250.00, would give each later ticker its neighbour's price.
  if (row.cells.length < width || !row.cells.slice(width).every(isBlank))
    return [{ ...row, problem: `the header has ${width} cells and this row has ${row.cells.length}` }];
  return tickers.flatMap(({ ticker, keys, positions }): RawRow[] => {
    const cells = positions.map((position) => row.cells[position]);
    return cells.every(isBlank) ? [] : [{ ...row, keys, cells: [row.cells[dateAt], ticker, ...cells] }];
  });
}

function isNegative(row: RawRow): boolean {
  return 'cells' in row && /^\s*[-−(][\d.,]*\d/.test(String(row.cells[2]));
}
