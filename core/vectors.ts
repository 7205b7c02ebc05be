// Every sum runs from the first value to the last. Stored fits are known by their last bits, so the order must stay.

export function sumOf(values: ArrayLike<number>): number {
  let sum = 0;
  for (let at = 0; at < values.length; at++) sum += values[at] as number;
  return sum;
}

export function average(values: ArrayLike<number>): number {
  return sumOf(values) / values.length;
}

export function dot(a: ArrayLike<number>, b: ArrayLike<number>): number {
  let sum = 0;
  for (let at = 0; at < a.length; at++) sum += (a[at] as number) * (b[at] as number);
  return sum;
}

/** Adds a multiple of the column, from its row `start` on, to the first `rows` sums. */
export function addMultiple(
  sums: Float64Array,
  factor: number,
  column: Float64Array,
  start = 0,
  rows = sums.length,
): void {
  for (let row = 0; row < rows; row++) (sums[row] as number) += factor * (column[start + row] as number);
}

/** For each row, the sum of its cells times their columns' weights. */
export function weightedSums(
  columns: Float64Array[],
  weights: number[],
  rows = columns[0]?.length ?? 0,
): Float64Array {
  const sums = new Float64Array(rows);
  for (const [at, column] of columns.entries()) addMultiple(sums, weights[at] as number, column);
  return sums;
}

/** Each row's group, counted from 0. */
export interface Grouping {
  count: number;
  ofRow: Int32Array;
}

/** Rows with the same key are a group. The groups are numbered as they first appear. */
export function groupingOf(keys: (string | number)[]): Grouping {
  const numbers = new Map<string | number, number>();
  for (const key of keys) if (!numbers.has(key)) numbers.set(key, numbers.size);
  return { count: numbers.size, ofRow: Int32Array.from(keys, (key) => numbers.get(key) as number) };
}

export function totalsBy({ count, ofRow }: Grouping, values: ArrayLike<number>): Float64Array {
  const totals = new Float64Array(count);
  for (let row = 0; row < ofRow.length; row++)
    (totals[ofRow[row] as number] as number) += values[row] as number;
  return totals;
}
