import { closingTime, OPENING_TIME, previousTradingDay } from './calendar.ts';
import { type Release, returnDates } from './returns.ts';
import type { Target } from './target.ts';
import { instantAt, NEW_YORK } from './time.ts';

/** When a target's return begins; for `tradable`, the first time that one can trade. Null outside the calendar. */
export function returnStart(release: Release, target: Target): number | null {
  const date = returnDates(release)[target];
  if (date === null) return null;
  if (target === 'tradable') return instantAt(date, OPENING_TIME, NEW_YORK);
  const before = previousTradingDay(date);
  return before === null ? null : instantAt(before, closingTime(before) as string, NEW_YORK);
}
