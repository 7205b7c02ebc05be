import { type Bar, isClearSplit } from '../../core/market/daily-returns.ts';
import { keyOf, withNamedColumns } from '../tables/columns.ts';
import { meansNoReturn } from '../tables/numbers.ts';
import type { TableSpec } from '../tables/read-table.ts';
import { PERMNO_HEADERS, TICKER_HEADERS } from '../tables/security-cells.ts';
import type { TableRow } from '../tables/table-row.ts';
import type { PriceFileFlags } from './price-flags.ts';
import { unstackTickers } from './side-by-side.ts';

const COLUMNS = {
  ticker: TICKER_HEADERS,
  share_class: ['shrcls', 'share class'],
  permno: PERMNO_HEADERS,
  date: [
    'date',
    'trade date',
    'trading date',
    'dlycaldt',
    'datadate',
    'day',
    'timestamp',
    'datetime',
    'time',
    '',
  ],
  open: ['open', 'open price', 'opening price', 'openprc', 'dlyopen', 'prcod', 'px_open'],
  close: [
    'close',
    'close/last',
    'close price',
    'closing price',
    'prc',
    'dlyprc',
    'prccd',
    'px_last',
    'last',
    'price',
  ],
  adj_open: ['adj_open', 'adjusted open'],
  adj_close: ['adj_close', 'adjusted close', 'close adj', 'adj close price', 'adjusted price', 'adjusted'],
  split: [
    'split',
    'splits',
    'split factor',
    'split coefficient',
    'split ratio',
    'stock split',
    'stock splits',
  ],
  dividend: ['dividend', 'dividends', 'divcash', 'dividend amount', 'ex-dividend'],
  return: ['ret', 'dlyret'],
};
export type PriceColumn = keyof typeof COLUMNS;
type PriceRow = TableRow<PriceColumn>;

/** yfinance and Yahoo, whose closes already allow for the splits and dividends that they list. */
const ALREADY_APPLIED = 'Stock Splits';

export function priceTable(flags: PriceFileFlags): TableSpec<PriceColumn> {
  const required = ['date', ['close', 'adj_close', 'return']] as const;
  return {
    ...withNamedColumns({ columns: COLUMNS, required, columnFlag: '--price-column' }, flags.priceColumn),
    numbers: ['open', 'close', 'adj_open', 'adj_close', 'split', 'dividend', 'return'],
    dates: ['date'],
    reshape: unstackTickers,
    flags,
  };
}

export function barIn(row: PriceRow): Required<Bar> {
  const date = row.date('date');
  if (date === null) throw row.error('date', 'is empty');
  const split = splitIn(row);
  const applied = split !== null && keyOf(row.header('split')) === keyOf(ALREADY_APPLIED);
  return {
    date,
    open: priceIn(row, 'open'),
    close: priceIn(row, 'close'),
    adjustedOpen: priceIn(row, 'adj_open'),
    adjustedClose: priceIn(row, 'adj_close'),
    split: applied && !isClearSplit(split) ? 1 : split,
    dividend: applied ? null : row.number('dividend'),
    totalReturn: returnIn(row),
  };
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
  const ratio = /^([1-9]\d{0,5})(?: ?[:/] ?|[ -]for[ -])([1-9]\d{0,5})$/i.exec(row.text('split') ?? '');
  const split = ratio ? Number(ratio[1]) / Number(ratio[2]) : row.number('split') || 1;
  if (split < 0) throw row.error('split', 'is negative');
  return split;
}
