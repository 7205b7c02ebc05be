import { type WindowName, windowNamed } from './event-windows.ts';

/** The returns of one day, which every row has. */
export const TARGETS = ['reaction', 'following', 'tradable'] as const;
export type DayTarget = (typeof TARGETS)[number];
export type Target = DayTarget | WindowName;

export function isDayTarget(name: string): name is DayTarget {
  return TARGETS.includes(name as DayTarget);
}

export function isTarget(name: string): name is Target {
  return isDayTarget(name) || windowNamed(name) !== undefined;
}

export const UNLABELLED_REASONS = {
  no_ticker: 'no ticker',
  no_prices: 'no prices for the ticker',
  missing_price: 'a price is missing on a day that the return needs',
  suspected_split: 'a suspected split in unadjusted prices',
  outside_calendar: 'released outside the trading calendar',
  prices_end: 'the prices end before the window does',
  no_benchmark: "the benchmark's return is missing on a day of the window",
  no_factors: 'a factor is missing on a day of the window',
  no_fit: 'the model cannot be fitted, which takes 120 of the days -250 to -11',
  no_daily_returns: 'the run keeps no daily returns for it, which --prices would add',
} as const;
export type UnlabelledReason = keyof typeof UNLABELLED_REASONS;

/** One target's return for one disclosure. `value` is null exactly when `reason` says why. */
export interface Outcome {
  /** The trading day, `YYYY-MM-DD`. Known without prices; null only outside the calendar. */
  date: string | null;
  value: number | null;
  /** The benchmark's return over the same window, where there is one. */
  benchmark: number | null;
  reason: UnlabelledReason | null;
}

export type Outcomes = Record<DayTarget, Outcome>;
