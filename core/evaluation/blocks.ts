import quantile from '@stdlib/stats-base-dists-t-quantile';

/** With fewer blocks than this, no widening makes an interval safe. */
export const MIN_BLOCKS = 4;
export const NORMAL_QUANTILE = 1.959964;

/** The stretches of trading days that are drawn whole, since returns that overlap move together. */
export interface Blocks {
  length: number;
  /** How many such stretches the rows fill. */
  count: number;
  /** How many days have a row. */
  days: number;
}

/** `days` are the numbers of the trading days that have a row, rising. */
export function blocksOf(days: number[], length: number): Blocks {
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
export function wideningOf({ length, count }: Blocks): number {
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
