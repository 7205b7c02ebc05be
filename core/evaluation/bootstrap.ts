import quantile from '@stdlib/stats-base-dists-t-quantile';
import { xoroshiro128plus } from 'pure-rand/generator/xoroshiro128plus';
import { dayNumber } from '../market/calendar.ts';
import { lengthOf, type Window } from '../market/event-windows.ts';
import { dot, type Grouping, groupingOf, totalsBy } from '../vectors.ts';

const SEED = 42;
const RESAMPLES = 2000;
/** With fewer days than this, a bootstrap's intervals are far too narrow. */
export const MIN_DAYS = 10;
/** A figure that has no value in more than this share of the resamples has no interval. */
const MAX_VOID_SHARE = 0.05;
/** With fewer blocks than this, no widening makes an interval safe. */
export const MIN_BLOCKS = 4;
export const NORMAL_QUANTILE = 1.959964;

/** The middle 95%. */
export type Interval = [low: number, high: number];

/** A figure from how often each day was drawn. NaN where those days give none. */
export type Statistic = (draws: Int32Array) => number;

/** The stretches of trading days that are drawn whole, since returns that overlap move together. */
export interface DayBlocks {
  length: number;
  /** How many such stretches the rows fill. */
  count: number;
  /** How many days have a row. */
  days: number;
}

/** Each row's day. */
export interface Days extends Grouping {
  /** Where returns last longer than a day. The trading days without a row then count too. */
  blocks?: DayBlocks;
}

export interface Dated {
  returnDate: string;
  window?: Window | undefined;
}

export function daysOf(rows: Dated[]): Days {
  const dates = rows.map(({ returnDate }) => returnDate);
  const length = rows[0]?.window ? lengthOf(rows[0].window) : 1;
  if (length === 1) return groupingOf(dates);
  const numbers = Int32Array.from(dates, dayNumber);
  const filled = [...new Set(numbers)].sort((a, b) => a - b);
  const [first, last] = [filled[0], filled.at(-1)] as [number, number];
  const ofRow = numbers.map((day) => day - first);
  return { count: last - first + 1, ofRow, blocks: blocksFilledBy(filled, length) };
}

export function areEnough({ count, days }: DayBlocks): boolean {
  return count >= MIN_BLOCKS && days >= MIN_DAYS;
}

/** Gives whole numbers from 0 to below a limit, the same ones every time. */
export function seededDraws(): (limit: number) => number {
  const generator = xoroshiro128plus(SEED);
  return (limit) => below(limit, generator.next());
}

function below(limit: number, random: number): number {
  return (((random >>> 0) / 2 ** 32) * limit) | 0;
}

/** Every bootstrap starts from the seed, and an evaluation makes some thirty, so the numbers are kept. */
let seeded = new Int32Array(0);

function seededNumbers(count: number): Int32Array {
  if (seeded.length < count) {
    const generator = xoroshiro128plus(SEED);
    seeded = new Int32Array(count);
    for (let at = 0; at < count; at++) seeded[at] = generator.next();
  }
  return seeded;
}

/** A block that passes the last day goes on from the first, so that every day is as likely to be drawn. */
function countDraws(draws: Int32Array, numbers: Int32Array, start: number, length: number): void {
  const days = draws.length;
  draws.fill(0);
  for (let drawn = 0; drawn < days; drawn += length) {
    const first = below(days, numbers[start + drawn] as number);
    const end = first + Math.min(length, days - drawn);
    for (let day = first; day < end; day++) (draws[day < days ? day : day - days] as number)++;
  }
}

/**
 * Percentile intervals. Whole days are drawn, because one day's stocks move together, and all the statistics
 * see the same draws.
 */
export function intervalsOf(days: number, statistics: Statistic[], blocks?: DayBlocks): (Interval | null)[] {
  if (days < MIN_DAYS || (blocks && !areEnough(blocks)) || statistics.length === 0)
    return statistics.map(() => null);
  const numbers = seededNumbers(RESAMPLES * days);
  const draws = new Int32Array(days);
  const series = statistics.map((statistic) => ({ statistic, values: new Float64Array(RESAMPLES) }));
  for (let resample = 0; resample < RESAMPLES; resample++) {
    countDraws(draws, numbers, resample * days, blocks?.length ?? 1);
    for (const { statistic, values } of series) values[resample] = statistic(draws);
  }
  return series.map(({ statistic, values }) => {
    const known = values.filter(Number.isFinite);
    if (known.length < RESAMPLES * (1 - MAX_VOID_SHARE)) return null;
    if (!blocks) return middleOf(known);
    const centre = observed(days, statistic);
    return middleOf(known).map((end) => centre + (end - centre) * wideningOf(blocks)) as Interval;
  });
}

/** For a figure from 0 to 1, past which a widened interval may reach. */
export function asShares(interval: Interval | null | undefined): Interval | null {
  return interval ? [Math.max(interval[0], 0), Math.min(interval[1], 1)] : null;
}

export function middleOf(values: Float64Array): Interval {
  const sorted = values.toSorted();
  const tail = Math.floor(sorted.length / 40);
  return [sorted[tail] as number, sorted.at(-1 - tail) as number];
}

/** The sum of a value over the rows of the days that were drawn. */
export function totalOver(days: Days, valueAt: (row: number) => number): Statistic {
  const totals = totalsBy(days, Array.from(days.ofRow.keys(), valueAt));
  return (draws) => dot(draws, totals);
}

/** The statistic on the rows as they are: every day once. */
export function observed(days: number, statistic: Statistic): number {
  return statistic(new Int32Array(days).fill(1));
}

/** `days` are the numbers of the trading days that have a row, rising. */
export function blocksFilledBy(days: number[], length: number): DayBlocks {
  let [filled, end] = [0, Number.NEGATIVE_INFINITY];
  for (const day of days) {
    if (day < end) continue;
    filled++;
    end = day + length;
  }
  const span = (days.at(-1) ?? 0) - (days[0] ?? 0) + 1;
  return { length, count: Math.min(filled, span / length), days: days.length };
}

/**
 * How much too narrow an interval from these blocks is. Windows overlap across the blocks' edges too, which hides up
 * to a third of the variance; and a variance from few blocks is low and uncertain, as for Student's t.
 */
export function wideningOf({ length, count }: DayBlocks): number {
  const overlap = (3 * length ** 2) / (2 * length ** 2 + 1);
  const student = quantile(0.975, overlap * (count - 1)) / NORMAL_QUANTILE;
  return student * Math.sqrt((overlap * count) / (count - 1));
}

/** The variance of a sum of deviations, one for each trading day, when it is drawn in blocks that may wrap around. */
export function blockVariance(deviations: Float64Array, length: number): number {
  const days = deviations.length;
  let [block, squares] = [0, 0];
  for (let day = 0; day < length; day++) block += deviations[day % days] as number;
  for (let day = 0; day < days; day++) {
    squares += block ** 2;
    block += (deviations[(day + length) % days] as number) - (deviations[day] as number);
  }
  return squares / length;
}
