import { BEFORE_CLOSE, BEFORE_OPEN, formatNewYork, instantAt, NEW_YORK } from '../../core/market/time.ts';
import type { Clock, Spelling } from './dates.ts';

/** A part of the trading day, which earnings calendars give in place of a time. */
export interface Session {
  /** The last second in New York that fits it. Null is the end of the day. */
  latest: string | null;
  afterClose: boolean;
}

// biome-ignore format: a row for each session
const SESSIONS: [string, Session][] = [
  ['bmo|bto|(?:before|pre) ?(?:the )?(?:market ?open(?:ing|s)?|market|mkt|open(?:ing)?(?: bell)?|bell|hours)',
    { latest: BEFORE_OPEN, afterClose: false }],
  ['dmh|dmt|intraday|during ?(?:the )?(?:market|trading)(?: ?(?:hours|trading))?',
    { latest: BEFORE_CLOSE, afterClose: false }],
  ['amc|(?:after|post) ?(?:the )?(?:market ?close[sd]?|market|mkt|close|closing(?: bell)?|bell|hours)',
    { latest: null, afterClose: true }],
  ['tns|tas|tba|tbd|unknown|unspecified|not ?(?:supplied|specified)',
    { latest: null, afterClose: false }],
];
const ENDINGS = SESSIONS.map(([words, session]): [RegExp, Session] => [
  new RegExp(`(?:^|[ ,(]+)(?:time )?(?:${words})\\)?$`, 'i'),
  session,
]);

/** The session that a cell ends with, and what stands before it. */
export function sessionAtEnd(written: string): (Session & { before: string }) | null {
  if (written.length > 100 || !/[a-z]{2}/i.test(written)) return null;
  const text = written.trim().replace(/(?<=[a-z])[\s_-]+(?=[a-z])/gi, ' ');
  for (const [ending, session] of ENDINGS) {
    const at = text.search(ending);
    if (at >= 0) return { ...session, before: text.slice(0, at) };
  }
  return null;
}

/** A time of day says more than a session, unless it is a placeholder. */
export function inSession({ date, clock }: Spelling, { latest, afterClose }: Session): Spelling {
  if (clock && !isMidnight(date, clock)) return { date, clock, afterClose };
  return { date, clock: latest ? { time: latest, zone: NEW_YORK } : null };
}

/**
 * Midnight is how programs write a date that has no time, and taken at its word it comes before the news.
 * It counts as written, or in New York: Parquet files and Unix times keep a local midnight in UTC.
 */
export function isMidnight(date: Spelling['date'], { time, zone }: Clock): boolean {
  if (time === '00:00:00') return true;
  if (!/^0[45]:00:00$/.test(time) || !/^UTC(?:\+00?:00)?$/i.test(zone ?? '')) return false;
  const days = typeof date === 'string' ? [date] : Object.values(date);
  return days.some((day) => formatNewYork(instantAt(day, time, 'UTC')).includes('T00:00:00'));
}
