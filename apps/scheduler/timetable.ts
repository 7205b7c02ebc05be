import { closingTime } from '../../core/market/calendar.ts';
import { dateInNewYork, formatNewYork, instantAt, NEW_YORK } from '../../core/market/time.ts';
import { backOffMs, type TimedKind, type Timetable } from '../../core/schedule.ts';
import type { Cursor, Round } from '../../db/live/rounds.ts';
import { addDays, businessDayBefore, isEdgarOpen } from '../../workers/clients/edgar/business-days.ts';

const INDEX_BUILT_FROM = '22:00';
const FIRST_RETRY_MS = 60_000;
/** A poll costs the same however far back it looks, and a filing can appear days after its date. */
const POLL_OVERLAP_DAYS = 7;

/** The day that a round is about: for a nightly one, the latest whose index may be out. */
export function dayOf(kind: Round['kind'], at: number): string {
  if (kind !== 'nightly') return dateInNewYork(at);
  return businessDayBefore(
    addDays(dateInNewYork(at), Number(formatNewYork(at).slice(11, 16) >= INDEX_BUILT_FROM)),
  );
}

/** The latest time that the kind was to run. A missed night is made up, and a missed morning only that same day. */
export function latestSlot(kind: TimedKind, timetable: Timetable, now: number): number | undefined {
  const today = dateInNewYork(now);
  const slotsOn = (date: string): number[] =>
    timetable[kind].map((time) => instantAt(date, `${time}:00`, NEW_YORK)).filter((slot) => slot <= now);
  if (kind === 'pre-open') return closingTime(today) === null ? undefined : slotsOn(today).at(-1);
  const isAfterBusiness = (slot: number): boolean =>
    isEdgarOpen(addDays(dateInNewYork(slot), formatNewYork(slot).slice(11, 16) >= INDEX_BUILT_FROM ? 0 : -1));
  for (let back = 0; back < 7; back++) {
    const slot = slotsOn(addDays(today, -back)).findLast(isAfterBusiness);
    if (slot !== undefined) return slot;
  }
  return undefined;
}

/** What the kind should run now, given its latest round: a new slot, the next try of a failed one, or nothing. */
export function dueTry(
  slot: number | undefined,
  last: Round | undefined,
  now: number,
): Pick<Round, 'dueAt' | 'tries'> | undefined {
  if (slot === undefined) return undefined;
  if (!last || last.dueAt.getTime() < slot) return { dueAt: new Date(slot), tries: 1 };
  return last.feed !== 'read' && mayRetry(last, now)
    ? { dueAt: last.dueAt, tries: last.tries + 1 }
    : undefined;
}

export function mayRetry(failed: Round, now: number): boolean {
  return now >= failed.startedAt.getTime() + backOffMs(FIRST_RETRY_MS, failed.tries);
}

/** The filing dates to list on EDGAR. None is earlier than those of the first round. */
export function datesToList(
  kind: TimedKind,
  day: string,
  cursor: Cursor,
): { since: string; through: string } {
  if (kind === 'nightly') {
    const next = cursor.indexed ? addDays(cursor.indexed, 1) : (cursor.start ?? day);
    return { since: next < day ? next : day, through: day };
  }
  const start = cursor.start ?? businessDayBefore(day);
  const overlap = addDays(cursor.read ?? start, -POLL_OVERLAP_DAYS);
  return { since: [overlap, start].sort()[1] as string, through: day };
}
