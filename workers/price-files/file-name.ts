import { basename, dirname } from 'node:path';
import { DateTime } from 'luxon';

const SYMBOL = /^\^?[A-Z]{1,5}(?:[._-][A-Z])?$/;
const EXTENSION = /(?: \(\d+\))?(?:\.(?:csv|tsv|txt|jsonl?|ndjson|xlsx|parquet))?(?:\.gz)?$/i;
const ORDINARY_WORDS = /^(?:data|daily|price|stock|close|quote|crsp|dsf|table|sheet|book|ohlcv?|csv|usd?)$/i;

/** The ticker in names like `AAPL.csv`, `brk-b_us_d.csv` (Stooq) and `daily_adjusted_AAPL.csv`. */
export function tickerInFileName(path: string): string | null {
  const name = basename(path).replace(EXTENSION, '');
  const stooq = /(?:^|_)([a-z-]+)(?:_us_d|\.us)$/i.exec(name)?.[1];
  if (stooq) return stooq.toUpperCase();
  if (isSymbol(name.toUpperCase())) return name.toUpperCase();
  const words = name.match(/(?<![A-Za-z\d])[A-Z]{1,5}(?:[._-][A-Z])?(?![A-Za-z\d])/g)?.filter(isSymbol) ?? [];
  return words.length === 1 ? (words[0] ?? null) : null;
}

/** The one date in names like `2024-05-02.csv`, `NYSE_20240502.txt` and `date=2024-05-02/part-0.parquet`. */
export function dateInFileName(path: string): string | null {
  const name = `${/^date=.*/i.exec(basename(dirname(path))) ?? ''}/${basename(path)}`;
  const [found, another] = name.matchAll(/(?<!\d)((?:19|20)\d\d)[-_.]?(\d\d)[-_.]?(\d\d)(?!\d)/g);
  return found && !another ? DateTime.fromISO(found.slice(1).join('-'), { zone: 'utc' }).toISODate() : null;
}

export function isSymbol(word: string): boolean {
  return SYMBOL.test(word) && !ORDINARY_WORDS.test(word);
}
