import { groupBy } from '../../core/collections.ts';
import { InputError } from '../../core/errors.ts';
import { keyOf } from '../../core/header-key.ts';
import type { Columns } from '../tables/columns.ts';
import { LIMITS } from '../tables/limits.ts';
import { type Batches, type Cells, isBlank, type RawRow } from '../tables/raw-row.ts';
import { asTicker } from '../tables/security-cells.ts';
import { isSymbol } from './file-name.ts';

/** Closes may hold a stray negative number. Of returns, about half are negative. */
const MOST_NEGATIVE_SHARE = 0.1;
const NO_CLOSES =
  'it has a column for each ticker, and negative numbers, so they are not closes; give closes, or returns as a long table of ticker, date and RET';

/** These mark a table of one security's fields, even in capitals. LOW and OPEN are also tickers. */
const FIELDS = /^(?:HIGH|VOL|VOLUME|BID|ASK|VALUE|NAV|RETURN)$/;
const FIELD =
  '(?<field>Open|High|Low|Close|Adj[ ._]?Close|Adjusted|Volume|open|high|low|close|adj[ ._]?close|volume)';
const TICKER = '(?<ticker>[A-Z^][A-Z\\d.=-]*)';
/** `AAPL.Close` from R's quantmod, and `Close_AAPL` or `('Close', 'AAPL')` from pandas. */
const JOINED = [`${TICKER}(?:[ ._]|', ')${FIELD}`, `${FIELD}(?:[ ._]|', ')${TICKER}`].map(
  (pair) => new RegExp(`^(?:\\(')?${pair}(?:'\\))?$`),
);

interface Column {
  position: number;
  ticker: string;
  field: string;
}

/** The header of a table that has its tickers side by side. */
interface Header {
  tickers: { ticker: string; keys: string[]; positions: number[] }[];
  dateAt: number;
  width: number;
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

/** With its place. A title may look like a header of one row, so an ordinary header near the top beats one. */
function firstHeader(batch: RawRow[], columns: Columns<string>): [Header | null, number] {
  const top = batch.slice(0, LIMITS.rowsAboveHeader);
  const headers = top.map((_, at) => headerAt(batch, at, columns));
  const double = headers.findIndex((header) => header?.rows === 2);
  const isOrdinary = top.some((row) => 'cells' in row && columns.layoutOf(row.cells).problem === null);
  const at = double >= 0 || isOrdinary ? double : headers.findIndex(Boolean);
  return [headers[at] ?? null, at];
}

function headerAt(batch: RawRow[], at: number, columns: Columns<string>): Header | null {
  const [first, second] = [batch[at], batch[at + 1]];
  if (!mayBeHeader(first)) return null;
  const double = mayBeHeader(second) && doubleHeader(first, second, batch[at + 2], columns);
  return double || singleHeader(first, columns);
}

function mayBeHeader(row: RawRow | undefined): row is Cells {
  return !!row && 'cells' in row && !row.keys && !/\d/.test(String(row.cells[0]));
}

/** A row of fields and a row of tickers, in either order, as pandas writes what yfinance gives. */
function doubleHeader(
  first: Cells,
  second: Cells,
  third: RawRow | undefined,
  columns: Columns<string>,
): Header | null {
  // A workbook merges equal cells of the upper row. Only the row that names the dates tells that from a title.
  const merged =
    third && 'cells' in third && third.sheet !== undefined && third.cells.slice(1).every(isBlank);
  const [upper, lower] = [merged ? filledRight(namesIn(first)) : namesIn(first), namesIn(second)];
  for (const [fields, symbols] of [
    [upper, lower],
    [lower, upper],
  ] as [string[], string[]][]) {
    const found = symbols
      .map((ticker, position) => ({ position, ticker, field: fields[position] ?? '' }))
      .filter(({ position, ticker }) => position > 0 && ticker);
    const kinds = new Set(found.map(({ field }) => field));
    // No ordinary header repeats a field, so there one good ticker is enough, and a garbled one is reported.
    const repeats = kinds.size < found.length && !isSymbol(symbols[0] ?? '') && symbols.some(isSymbol);
    if (keyOf(symbols[0]) !== 'ticker' && !repeats && !areTickers(found)) continue;
    const untickered = fields.flatMap((field, at) => (at > 0 && field && !symbols[at] ? at : []));
    const dateAt = untickered.find((at) => isDate(fields[at], columns)) ?? 0;
    const { problem, positions } = columns.layoutOf(['date', 'ticker', ...kinds]);
    // A user may have added a column of their own, which has no ticker.
    const others = untickered.filter((at) => at !== dateAt).map((at) => fields[at]);
    if (problem === null && positions.permno === undefined && columns.countNames(others) === 0)
      return { tickers: byTicker(found), dateAt, width: widthOf(upper, lower), rows: 2, bare: false };
  }
  return null;
}

/** A date's column, and then only tickers in capitals, as in `Date,AAPL,SPY`, or each with its field. */
function singleHeader(row: Cells, columns: Columns<string>): Header | null {
  const names = namesIn(row);
  const named = names
    .map((ticker, position) => ({ position, ticker, field: 'close' }))
    .filter(({ position, ticker }) => position > 0 && ticker);
  const joined = named.flatMap(({ position, ticker: name }) => {
    const pair = JOINED.map((pattern) => pattern.exec(name)?.groups).find(Boolean);
    return pair ? ({ position, ...pair } as Column) : [];
  });
  const bare = joined.length < named.length;
  const found = bare ? named : joined;
  if (
    !areTickers(found) ||
    !(isDate(names[0], columns) || (!bare && /^(?:Index$|\('Date')/.test(names[0] ?? '')))
  )
    return null;
  return { tickers: byTicker(found), dateAt: 0, width: widthOf(names), rows: 1, bare };
}

function areTickers(found: Column[]): boolean {
  return (
    found.every(({ ticker }) => asTicker(ticker) === ticker && !FIELDS.test(ticker)) &&
    2 * found.filter(({ ticker }) => isSymbol(ticker)).length > found.length
  );
}

function isDate(name: string | undefined, columns: Columns<string>): boolean {
  return columns.layoutOf([name]).positions.date === 0;
}

function namesIn({ cells }: Cells): string[] {
  return cells.map((cell) => String(cell ?? '').trim());
}

function widthOf(...rows: string[][]): number {
  return Math.max(...rows.map((names) => names.findLastIndex(Boolean) + 1));
}

function filledRight(names: string[]): string[] {
  return names.map((name, at) => name || (names.slice(1, at).findLast(Boolean) ?? ''));
}

function byTicker(found: Column[]): Header['tickers'] {
  return [...groupBy(found, ({ ticker }) => ticker)].map(([ticker, own]) => ({
    ticker,
    keys: ['date', 'ticker', ...own.map(({ field }) => field)],
    positions: own.map(({ position }) => position),
  }));
}
