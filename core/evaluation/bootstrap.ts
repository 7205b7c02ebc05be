import { xoroshiro128plus } from 'pure-rand/generator/xoroshiro128plus';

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
}

export function daysOf(rows: { returnDate: string }[]): Days {
  const numbers = new Map<string, number>();
  for (const { returnDate } of rows) if (!numbers.has(returnDate)) numbers.set(returnDate, numbers.size);
  return { count: numbers.size, ofRow: rows.map(({ returnDate }) => numbers.get(returnDate) as number) };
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

/**
 * Percentile intervals. Whole days are drawn, because one day's stocks move together, and all the statistics
 * see the same draws.
 */
export function intervalsOf(days: number, statistics: Statistic[]): (Interval | null)[] {
  if (days < MIN_DAYS || statistics.length === 0) return statistics.map(() => null);
  const numbers = seededNumbers(RESAMPLES * days);
  const draws = new Int32Array(days);
  const series = statistics.map((statistic) => ({ statistic, values: new Float64Array(RESAMPLES) }));
  for (let resample = 0; resample < RESAMPLES; resample++) {
    countDraws(draws, numbers, resample * days);
    for (const { statistic, values } of series) values[resample] = statistic(draws);
  }
  return series.map(({ values }) => {
    const known = values.filter(Number.isFinite);
    return known.length < RESAMPLES * (1 - MAX_VOID_SHARE) ? null : middleOf(known);
  });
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
