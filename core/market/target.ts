export const TARGETS = ['reaction', 'following', 'tradable'] as const;
export type Target = (typeof TARGETS)[number];

export const UNLABELLED_REASONS = {
  no_ticker: 'no ticker',
  no_prices: 'no prices for the ticker',
  missing_price: 'a price is missing on a day that the return needs',
  suspected_split: 'a suspected split in unadjusted prices',
  outside_calendar: 'released outside the trading calendar',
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

export type Outcomes = Record<Target, Outcome>;
