import type { Flag, Found } from '../disclosure/disclosure.ts';
import { closingTime, OPENING_TIME, previousTradingDay } from './calendar.ts';
import { type Release, returnDates } from './returns.ts';
import type { DayTarget } from './target.ts';
import { BEFORE_CLOSE, BEFORE_OPEN, dateInNewYork, formatNewYork, instantAt, NEW_YORK } from './time.ts';

/** Enough for a clock that is wrong, and too little for a UTC time that was read as New York's. */
const MOST_AHEAD_MS = 3_600_000;

/** When a target's return begins; for `tradable`, the first time that one can trade. Null outside the calendar. */
export function returnStart(release: Release, target: DayTarget): number | null {
  const date = returnDates(release)[target];
  if (date === null) return null;
  if (target === 'tradable') return instantAt(date, OPENING_TIME, NEW_YORK);
  const before = previousTradingDay(date);
  return before === null ? null : instantAt(before, closingTime(before) as string, NEW_YORK);
}

/** Its flags, with `late` if a live run found it only after its first tradable time. `foundAt` is null otherwise. */
export function flagsWhenFound(release: Release, foundAt: number | null): Flag[] {
  const late = foundAt !== null && foundAt >= (returnStart(release, 'tradable') ?? 0);
  return [...new Set<Flag>(late ? [...release.flags, 'late'] : release.flags)];
}

/** For live work. A time that is still to come would be judged on a later day's return, and pass for a forecast. */
export function unlessInFuture(row: Found, now: number): Found {
  if ('problem' in row) return row;
  const { releasedAt, flags } = row.disclosure;
  const bySession = [BEFORE_OPEN, BEFORE_CLOSE].includes(formatNewYork(releasedAt).slice(11, 19));
  const [dateOnly, latest] = [bySession || flags.includes('date_only'), now + MOST_AHEAD_MS];
  if (dateOnly ? dateInNewYork(releasedAt) <= dateInNewYork(latest) : releasedAt <= latest) return row;
  const when = dateOnly ? dateInNewYork(releasedAt) : formatNewYork(releasedAt);
  const fix = flags.includes('zone_assumed') ? 'give its time zone' : 'correct it';
  return {
    origin: row.origin,
    problem: `its release time, ${when}, is in the future; ${fix}, or send it again once it is out`,
  };
}
