import type { TableRow } from './table-row.ts';

export const TICKER_HEADERS = ['ticker', 'symbol', 'tic', 'ticker symbol', 'stock symbol', 'trading symbol'];
export const PERMNO_HEADERS = ['permno', 'lpermno'];

// Only pandas' own spelling of `nan` is a gap: NA, NAN and NULL in capitals could all be listed.
const NO_TICKER = /^(?:nan|NaN|null|None|<NA>|#?[Nn]\/[Aa]|[-.])$/;
const TICKER = /^[$^]?[A-Za-z0-9][\w.:/&^= -]{0,23}$/;
/** An identifier has no decimals, so `1,750` is not ambiguous. */
const GROUPED = /^[1-9]\d{0,2}[.,](?!000)\d{3}$/;

/** In upper case; null if the text cannot be one. */
export function asTicker(text: string): string | null {
  const plain = TICKER.test(text) ? text : text.normalize('NFKC');
  return TICKER.test(plain) ? plain.toUpperCase().replace(/^\$/, '') : null;
}

export function tickerIn<Name extends string>(row: TableRow<Name>, name: Name): string | null {
  const text = row.text(name);
  if (text === null || NO_TICKER.test(text)) return null;
  const ticker = asTicker(text);
  if (ticker === null) throw row.error(name, 'is not a ticker');
  return ticker;
}

/** A PERMNO or a CIK. */
export function identifierIn<Name extends string>(row: TableRow<Name>, name: Name): number | null {
  const text = row.text(name) ?? '';
  const value = GROUPED.test(text) ? Number(text.replace(/\D/g, '')) : row.number(name);
  if (value !== null && !(Number.isInteger(value) && value > 0 && value < 2 ** 31)) {
    throw row.error(name, 'is not a whole number that could identify a firm');
  }
  return value;
}
