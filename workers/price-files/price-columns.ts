import { meansNoReturn } from '../../core/cell-numbers.ts';
import { keyOf } from '../../core/header-key.ts';
import { type Bar, isClearSplit } from '../../core/market/daily-returns.ts';
import { withNamedColumns } from '../tables/columns.ts';
import type { TableSpec } from '../tables/read-table.ts';
import { PERMNO_HEADERS, TICKER_HEADERS } from '../tables/security-cells.ts';
import type { TableRow } from '../tables/table-row.ts';
import type { PriceFileSettings } from './price-settings.ts';
import { unstackTickers } from './side-by-side.ts';

type PriceRow = TableRow<PriceColumn>;

/** yfinance and Yahoo, whose closes already allow for the splits and dividends that they list. */
const ALREADY_APPLIED = 'Stock Splits';

const FACTORS = ['divisor', 'multiplier', 'dividend_factor', 'unclear_factor'] as const;

/** What vendors call each column, best first. The long ones are WRDS's labels, and the numbered Alpha Vantage's. */
// biome-ignore format: a line or two for each column
const PRICE_HEADERS = {
  ticker: [...TICKER_HEADERS, 'act_symbol', 'code'],
  share_class: ['shrcls', 'share class'],
  permno: PERMNO_HEADERS,
  date: ['date', 'trade date', 'trading date', 'dlycaldt', 'datadate', 'Data Date - Daily Prices', 'Names Date',
    'dates', 'day', 'timestamp', 'datetime', 'window_start', 'ts_event', 'time', ''],
  open: ['open', 'open price', 'opening price', 'openprc', 'dlyopen', 'prcod', 'Price - Open - Daily', 'px_open',
    '1. open'],
  close: ['close', 'close/last', 'close price', 'closing price', 'prc', 'dlyprc', 'dlyclose',
    'Price or Bid/Ask Average', 'prccd', 'Price - Close - Daily', 'px_last', '4. close', 'last', 'price'],
  adj_open: ['adj_open', 'adjusted open', 'open adj'],
  adj_close: ['adj_close', 'adjusted close', 'close adj', 'adj close price', 'adjusted price', 'adjusted',
    '5. adjusted close', 'total return index', 'tot_return_index_gross_dvds'],
  split: ['split', 'splits', 'split factor', 'split coefficient', 'split ratio', 'stock split', 'stock splits',
    '8. split coefficient', 'dlyfacprc', 'facpr'],
  dividend: ['dividend', 'dividends', 'divcash', 'dividend amount', 'ex-dividend', '7. dividend amount', 'divamt',
    'dlyorddivamt', 'Dividend Cash Amount', 'div', 'divd'],
  divisor: ['ajexdi', 'Adjustment Factor (Issue)-Cumulative by Ex-Date', 'cfacpr', 'dlycumfacpr', 'cumfacpr',
    'Cumulative Factor to Adjust Prices'],
  /** Vendors' names for it also stand for other things, so only the user can say that a column is one. */
  multiplier: [],
  dividend_factor: ['trfd', 'Daily Total Return Factor'],
  unclear_factor: ['cumulative price factor', 'cumulative adjustment factor', 'cumulative split factor',
    'cum adj factor', 'price adjustment factor', 'split adjustment factor', 'adjustment factor', 'adj_factor',
    'adjust factor', 'price factor', 'factor', 'cfacshr', 'dlycumfacshr'],
  return: ['ret', 'dlyret', 'retx', 'dlyretx'],
};

export type PriceColumn = keyof typeof PRICE_HEADERS;

/** A file that is named for a day needs no dates, if it says whose prices it has. */
export function priceTable(settings: PriceFileSettings, namedForDay: boolean): TableSpec<PriceColumn> {
  const date = namedForDay ? (['date', 'ticker', 'permno'] as const) : 'date';
  const required = [date, ['close', 'adj_close', 'return']] as const;
  return {
    ...withNamedColumns(
      { columns: PRICE_HEADERS, required, columnFlag: '--price-column' },
      settings.priceColumn,
    ),
    numbers: ['open', 'close', 'adj_open', 'adj_close', 'split', 'dividend', 'return', ...FACTORS],
    dates: ['date'],
    reshape: unstackTickers,
    flags: settings,
  };
}

/** pandas writes its row numbers where it would write dates: in a first column without a header. */
export function hasDates(row: PriceRow): boolean {
  return row.has('date') && (row.header('date') !== '' || !/^[01]?\d{1,4}$/.test(row.text('date') ?? ''));
}

export function barIn(row: PriceRow, date = row.date('date')): Bar {
  if (date === null) throw row.error('date', 'is empty');
  const bar: Bar = {
    date,
    open: priceIn(row, 'open'),
    close: priceIn(row, 'close'),
    adjustedOpen: priceIn(row, 'adj_open'),
    adjustedClose: priceIn(row, 'adj_close'),
    totalReturn: returnIn(row),
  };
  // A return needs no factor, and CRSP repeats a day's row for each of its distributions.
  if (bar.totalReturn !== null) return bar;
  const split = splitIn(row);
  const applied = split !== null && keyOf(row.header('split')) === keyOf(ALREADY_APPLIED);
  const multiplier = factorIn(row, 'multiplier');
  bar.split = applied && !isClearSplit(split) ? 1 : split;
  bar.dividend = applied || !row.has('dividend') ? null : row.number('dividend');
  bar.divisor = multiplier ? 1 / multiplier : factorIn(row, 'divisor');
  bar.dividendFactor = factorIn(row, 'dividend_factor');
  bar.unclearFactor = factorIn(row, 'unclear_factor');
  return bar;
}

/** A zero is no factor. */
function factorIn(row: PriceRow, name: (typeof FACTORS)[number]): number | null {
  const factor = row.has(name) ? row.number(name) : null;
  if (factor !== null && factor < 0) throw row.error(name, 'is negative');
  return factor || null;
}

/** A zero is no price. CRSP negates a price that is the middle of bid and ask. */
function priceIn(row: PriceRow, name: PriceColumn): number | null {
  if (!row.has(name)) return null;
  const crsp = row.has('permno') || /prc$/i.test(row.header(name));
  if (crsp && /^\.?[A-E]$/.test(row.text(name) ?? '')) return null;
  const price = row.number(name);
  if (price !== null && price < 0 && !crsp) throw row.error(name, 'is a negative price');
  return price ? Math.abs(price) : null;
}

function returnIn(row: PriceRow): number | null {
  return !row.has('return') || meansNoReturn(row.text('return')) ? null : row.number('return');
}

/** An empty cell or a zero is a day without a split. */
function splitIn(row: PriceRow): number | null {
  if (!row.has('split')) return null;
  // CRSP counts the shares that are added, and writes -1 where a firm ends.
  if (/^facpr$/i.test(row.header('split'))) return 1 + (row.number('split') ?? 0) || 1;
  const ratio = /^([1-9]\d{0,5})(?: ?[:/] ?|[ -]for[ -])([1-9]\d{0,5})$/i.exec(row.text('split') ?? '');
  const split = ratio ? Number(ratio[1]) / Number(ratio[2]) : row.number('split') || 1;
  if (split < 0) throw row.error('split', 'is negative');
  return split;
}
