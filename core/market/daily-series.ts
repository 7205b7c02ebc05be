import { dayNumber } from './calendar.ts';

/** A value for each trading day from the one with the number `first` on. NaN is unknown. */
export interface DailySeries {
  first: number;
  values: Float64Array;
}

/** The days that a run keeps around each day 0: all that a window can reach, and a margin after it. */
export const KEPT_DAYS = { before: 250, after: 275 };

export const NO_DAYS: DailySeries = { first: 0, values: new Float64Array(0) };

/** The dates are trading days, in order, and each comes once. */
export function seriesOf(dates: string[], values: ArrayLike<number | null>): DailySeries {
  if (dates.length === 0) return NO_DAYS;
  const first = dayNumber(dates[0] as string);
  const length = dayNumber(dates.at(-1) as string) - first + 1;
  if (values instanceof Float64Array && length === dates.length) return { first, values };
  const spread = new Float64Array(length).fill(Number.NaN);
  for (const [at, date] of dates.entries()) spread[dayNumber(date) - first] = values[at] ?? Number.NaN;
  return { first, values: spread };
}

export function valueOn({ first, values }: DailySeries, day: number): number {
  const at = day - first;
  return at >= 0 && at < values.length ? (values[at] as number) : Number.NaN;
}

/** The number of the day after its last. */
export function endOf({ first, values }: DailySeries): number {
  return first + values.length;
}

/** What a run keeps of it, for events on these days. */
export function keptAround(series: DailySeries, days: number[]): DailySeries {
  const first = Math.max(series.first, days.reduce((a, b) => Math.min(a, b), Infinity) - KEPT_DAYS.before);
  const end = Math.min(endOf(series), days.reduce((a, b) => Math.max(a, b), -Infinity) + KEPT_DAYS.after + 1);
  if (end <= first) return NO_DAYS;
  return { first, values: series.values.subarray(first - series.first, end - series.first) };
}

/** The first, with its gaps filled from the second. It is the first itself if the second adds nothing. */
export function withGapsFilled(kept: DailySeries, offered: DailySeries): DailySeries {
  const fills = (value: number, at: number): boolean =>
    !Number.isNaN(value) && Number.isNaN(valueOn(kept, offered.first + at));
  if (!offered.values.some(fills)) return kept;
  if (kept.values.length === 0) return offered;
  const first = Math.min(kept.first, offered.first);
  const values = new Float64Array(Math.max(endOf(kept), endOf(offered)) - first).map((_, at) => {
    const known = valueOn(kept, first + at);
    return Number.isNaN(known) ? valueOn(offered, first + at) : known;
  });
  return { first, values };
}

/** On the days that both have. */
export function differsBy(a: DailySeries, b: DailySeries, tolerance: number): boolean {
  return a.values.some((value, at) => Math.abs(value - valueOn(b, a.first + at)) > tolerance);
}
