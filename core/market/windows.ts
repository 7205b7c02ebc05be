import type { Flag } from '../disclosure/disclosure.ts';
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

/** Its flags, with `late` if a live run found it only after its first tradable time. `foundAt` is null otherwise. */
export function flagsWhenFound(release: Release, foundAt: number | null): Flag[] {
  const late = foundAt !== null && foundAt >= (returnStart(release, 'tradable') ?? 0);
  return [...new Set<Flag>(late ? [...release.flags, 'late'] : release.flags)];
}
