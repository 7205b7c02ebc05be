import { PERMNO_HEADERS, TICKER_HEADERS } from '../tables/security-cells.ts';

/** What vendors call each column, best first. The long ones are WRDS's labels, and the numbered Alpha Vantage's. */
// biome-ignore format: a line or two for each column
export const PRICE_HEADERS = {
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
