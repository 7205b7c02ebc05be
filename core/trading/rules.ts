import { OPENING_TIME, previousTradingDay } from '../market/calendar.ts';
import { instantAt, NEW_YORK } from '../market/time.ts';

/** When the desk looks for filings: every so many seconds, or last at this `HH:MM` in New York. Null is only at night. */
export type Schedule = { poll_seconds: number } | { pre_open_at: string | null };

/** All that positions take besides their predictions. Users read it as JSON. */
export interface TradingRules {
  /** A probability this near its threshold, or nearer, is not traded. */
  dead_band: number;
  schedule: Schedule;
  /** A row is traded even if no voter leans either way, or a judgment is lacking. */
  trades_without_view?: true;
}

export const DEFAULT_PRE_OPEN_AT = '08:45';
export const DEFAULT_RULES: TradingRules = { dead_band: 0, schedule: { pre_open_at: DEFAULT_PRE_OPEN_AT } };
export const MAX_DEAD_BAND = 0.5;

/** EDGAR dates a later filing on its next business day, so that night's index lacks it. */
export const FILING_DAY_ENDS = '17:30:00';

/** Of the rounds before the open, only the last decides what can be traded. */
export function scheduleOf({ poll, preOpenAt = [] }: { poll?: number; preOpenAt?: string[] }): Schedule {
  return poll === undefined ? { pre_open_at: preOpenAt.toSorted().at(-1) ?? null } : { poll_seconds: poll };
}

export function openOf(day: string): number {
  return instantAt(day, OPENING_TIME, NEW_YORK);
}

/** The latest release that the schedule is sure to see by a trading day's open. */
export function cutOffOf(day: string, schedule: Schedule): number {
  if ('poll_seconds' in schedule) return openOf(day) - schedule.poll_seconds * 1000;
  if (schedule.pre_open_at !== null) return instantAt(day, `${schedule.pre_open_at}:00`, NEW_YORK);
  return instantAt(previousTradingDay(day) ?? day, FILING_DAY_ENDS, NEW_YORK);
}
