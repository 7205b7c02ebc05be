import { xoroshiro128plus } from 'pure-rand/generator/xoroshiro128plus';
import { dayNumber } from '../market/calendar.ts';
import { lengthOf, type Window } from '../market/event-windows.ts';
import { type Blocks, blocksOf, MIN_BLOCKS, wideningOf } from './blocks.ts';

const SEED = 42;
const RESAMPLES = 2000;
/** With fewer days than this, a bootstrap's intervals are far too narrow. */
export const MIN_DAYS = 10;
/** A figure that has no value in more than this share of the resamples has no interval. */
const MAX_VOID_SHARE = 0.05;

/** The middle 95%. */
export type Interval = [low: number, high: number];

/** A figure from how often each day was drawn. NaN where those days give none. */
export type Statistic = (draws: Int32Array) => number;

export interface Days {
  count: number;
  /** Each row's day, counted from 0. */
  ofRow: number[];
  /** Where returns last longer than a day. The trading days without a row then count too. */
  blocks?: Blocks;
}

export interface Dated {
  returnDate: string;
  window?: Window | undefined;
}

export function daysOf(rows: Dated[]): Days {
  const length = rows[0]?.window ? lengthOf(rows[0].window) : 1;
  if (length > 1) return daysInBlocks(rows, length);
  const numbers = new Map<string, number>();
  for (const { returnDate } of rows) if (!numbers.has(returnDate)) numbers.set(returnDate, numbers.size);
  return { count: numbers.size, ofRow: rows.map(({ returnDate }) => numbers.get(returnDate) as number) };
}

function daysInBlocks(rows: Dated[], length: number): Days {
  const numbers = rows.map(({ returnDate }) => dayNumber(returnDate));
  const filled = [...new Set(numbers)].sort((a, b) => a - b);
  const [first, last] = [filled[0], filled.at(-1)] as [number, number];
  return {
    count: last - first + 1,
    ofRow: numbers.map((day) => day - first),
    blocks: blocksOf(filled, length),
  };
}

export function areEnough({ count, days }: Blocks): boolean {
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

function countDraws(draws: Int32Array, numbers: Int32Array, start: number): void {
  const days = draws.length;
  draws.fill(0);
  for (let at = start; at < start + days; at++) (draws[below(days, numbers[at] as number)] as number)++;
}

/** A block that passes the last day goes on from the first, so that every day is as likely to be drawn. */
function countBlockDraws(draws: Int32Array, numbers: Int32Array, start: number, length: number): void {
  const days = draws.length;
  draws.fill(0);
  for (let drawn = 0, day = 0; drawn < days; drawn++, day = (day + 1) % days) {
    if (drawn % length === 0) day = below(days, numbers[start + drawn] as number);
    (draws[day] as number)++;
  }
}

/**
 * Percentile intervals. Whole days are drawn, because one day's stocks move together, and all the statistics
 * see the same draws.
 */
export function intervalsOf(days: number, statistics: Statistic[], blocks?: Blocks): (Interval | null)[] {
  if (days < MIN_DAYS || (blocks && !areEnough(blocks)) || statistics.length === 0)
    return statistics.map(() => null);
  const numbers = seededNumbers(RESAMPLES * days);
  const draws = new Int32Array(days);
  const series = statistics.map((statistic) => ({ statistic, values: new Float64Array(RESAMPLES) }));
  for (let resample = 0; resample < RESAMPLES; resample++) {
    if (blocks) countBlockDraws(draws, numbers, resample * days, blocks.length);
    else countDraws(draws, numbers, resample * days);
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
  const totals = new Float64Array(days.count);
  days.ofRow.forEach((day, row) => {
    (totals[day] as number) += valueAt(row);
  });
  return (draws) => {
    let sum = 0;
    for (let day = 0; day < totals.length; day++) sum += (draws[day] as number) * (totals[day] as number);
    return sum;
  };
}

/** The statistic on the rows as they are: every day once. */
export function observed(days: number, statistic: Statistic): number {
  return statistic(new Int32Array(days).fill(1));
}
