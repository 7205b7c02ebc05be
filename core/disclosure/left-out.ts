import { dateInNewYork } from '../market/time.ts';
import type { Flag, Found, Problem } from './disclosure.ts';

/** A row that was read and cannot be scored, with what its owner knows it by. */
export function leftOut({ origin, disclosure }: Exclude<Found, Problem>, problem: string): Problem {
  return { origin, ticker: disclosure.ticker, date: dateInNewYork(disclosure.releasedAt), problem };
}

/** For a row with the id of an earlier one. */
export function whyRepeated(isSame: boolean): string {
  return isSame
    ? 'repeats an earlier row'
    : 'has the id of an earlier row, with another text, time or ticker';
}

export function whyEmpty(flags: Flag[]): string {
  return flags.includes('pdf_only_exhibit')
    ? 'its only text is in a PDF or an image'
    : 'it has no text after cleaning';
}

/** On one line, as in `own.csv:4 (ZZQA, 2024-05-02)`. */
export function rowName({ origin, ticker, date }: Omit<Problem, 'problem'>): string {
  const known = [ticker, date].filter(Boolean).join(', ');
  return known ? `${origin} (${known})` : origin;
}
