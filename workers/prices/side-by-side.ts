import { InputError } from '../../core/errors.ts';
import { type Columns, keyOf } from '../tables/columns.ts';
import { LIMITS } from '../tables/limits.ts';
import { type Batches, type Cells, isBlank, type RawRow } from '../tables/raw-row.ts';
import { asTicker } from '../tables/security-cells.ts';
import { isSymbol } from './file-ticker.ts';

/** These mark a table of one security's fields, even in capitals. LOW and OPEN are also tickers. */
const FIELDS = /^(?:HIGH|VOL|VOLUME|BID|ASK|VALUE|NAV|RETURN)$/;
/** Closes may hold a stray negative number. Of returns, about half are negative. */
const MOST_NEGATIVE_SHARE = 0.1;
const NO_CLOSES =
  'it has a column for each ticker, and negative numbers, so they are not closes; give closes, or returns as a long table of ticker, date and RET';

interface TickerColumns {
  ticker: string;
  keys: string[];
  positions: number[];
}

interface Header {
  tickers: TickerColumns[];
  rows: number;
  /** It does not say what its numbers are, and they are taken for closes. */
  bare: boolean;
}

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
      else rows.push(...('cells' in row ? unstack(row, header.tickers) : [row]));
    }
    if (header.bare && rows.filter(isNegative).length > rows.length * MOST_NEGATIVE_SHARE)
      throw new InputError(NO_CLOSES);
    yield rows;
  }
}

/** With its place. A title may look like a bare header, so an ordinary header anywhere near the top beats one. */
function firstHeader(batch: RawRow[], columns: Columns<string>): [Header | null, number] {
  const top = batch.slice(0, LIMITS.rowsAboveHeader);
  const headers = top.map((_, at) => headerAt(batch, at, columns));
  const labelled = headers.findIndex((header) => header && !header.bare);
  const isOrdinary = top.some((row) => 'cells' in row && columns.layoutOf(row.cells).problem === null);
  const at = labelled >= 0 || isOrdinary ? labelled : headers.findIndex(Boolean);
  return [headers[at] ?? null, at];
}

function headerAt(batch: RawRow[], at: number, columns: Columns<string>): Header | null {
  const row = batch[at];
  if (!row || !('cells' in row) || row.keys || /\d/.test(String(row.cells[0]))) return null;
  return labelledHeader(row, batch[at + 1]) ?? bareHeader(row, columns);
}

/** `yfinance.download` writes a row of field names and a row of tickers, in either order. */
function labelledHeader(first: Cells, second: RawRow | undefined): Header | null {
  const [fields, symbols] = ['price', 'ticker'].map((label) =>
    [first, second].find((row): row is Cells => !!row && 'cells' in row && keyOf(row.cells[0]) === label),
  );
  if (!fields || !symbols) return null;
  const tickers = new Map<string, TickerColumns>();
  for (const [position, ticker] of namesIn(symbols)) {
    const own = tickers.get(ticker) ?? { ticker, keys: ['date', 'ticker'], positions: [] };
    own.keys.push(String(fields.cells[position]));
    own.positions.push(position);
    tickers.set(ticker, own);
  }
  return { tickers: [...tickers.values()], rows: 2, bare: false };
}

/** A date's column, and then only tickers in capitals: `Date,AAPL,MSFT,SPY`. */
function bareHeader(row: Cells, columns: Columns<string>): Header | null {
  const names = namesIn(row);
  const keys = [String(row.cells[0] ?? ''), 'ticker', 'close'];
  const areTickers =
    names.every(([, name]) => asTicker(name) === name && !FIELDS.test(name)) &&
    2 * names.filter(([, name]) => isSymbol(name)).length > names.length;
  if (!areTickers || columns.layoutOf(keys).problem !== null) return null;
  const tickers = names.map(([position, ticker]) => ({ ticker, keys, positions: [position] }));
  return { tickers, rows: 1, bare: true };
}

function namesIn({ cells }: Cells): [position: number, name: string][] {
  return cells.flatMap((cell, at): [number, string][] =>
    at === 0 || isBlank(cell) ? [] : [[at, String(cell).trim()]],
  );
}

function unstack(row: Cells, tickers: TickerColumns[]): RawRow[] {
  if (row.cells.slice(1).every(isBlank)) return [];
  const width = Math.max(...tickers.map(({ positions }) => (positions.at(-1) ?? 0) + 1));
  // A cell too many, as from a bare 1,250.00, would give each later ticker its neighbour's price.
  if (row.cells.length < width || !row.cells.slice(width).every(isBlank))
    return [{ ...row, problem: `the header has ${width} cells and this row has ${row.cells.length}` }];
  return tickers.flatMap(({ ticker, keys, positions }): RawRow[] => {
    const cells = positions.map((position) => row.cells[position]);
    return cells.every(isBlank) ? [] : [{ ...row, keys, cells: [row.cells[0], ticker, ...cells] }];
  });
}

function isNegative(row: RawRow): boolean {
  return 'cells' in row && /^\s*[-−(][\d.,]*\d/.test(String(row.cells[2]));
}
