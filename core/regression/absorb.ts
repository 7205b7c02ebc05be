/** Each row's group, counted from 0. */
export interface Groups {
  count: number;
  ofRow: Int32Array;
}

const TOLERANCE = 1e-12;
const MOST_STEPS = 10_000;

export function groupsOf(keys: ArrayLike<string | number>): Groups {
  const numbers = new Map<string | number, number>();
  const ofRow = new Int32Array(keys.length);
  for (let row = 0; row < keys.length; row++) {
    const key = keys[row] as string | number;
    if (!numbers.has(key)) numbers.set(key, numbers.size);
    ofRow[row] = numbers.get(key) as number;
  }
  return { count: numbers.size, ofRow };
}

export function totalsBy({ count, ofRow }: Groups, values: Float64Array): Float64Array {
  const totals = new Float64Array(count);
  for (let row = 0; row < ofRow.length; row++)
    (totals[ofRow[row] as number] as number) += values[row] as number;
  return totals;
}

export function dot(a: Float64Array, b: Float64Array): number {
  let sum = 0;
  for (let at = 0; at < a.length; at++) sum += (a[at] as number) * (b[at] as number);
  return sum;
}

/**
 * What is left of a column after least squares on a dummy for every group of every effect. Null if that does not
 * settle. Conjugate gradients need far fewer passes than taking out means in turn, where few firms share a date.
 */
export function absorb(effects: Groups[], column: Float64Array): Float64Array | null {
  const ones = new Float64Array(column.length).fill(1);
  const sizes = effects.map((groups) => totalsBy(groups, ones));
  const left = column.slice();
  const direction = new Float64Array(column.length);
  const enough = TOLERANCE ** 2 * dot(column, column);
  let earlier = Number.POSITIVE_INFINITY;
  for (let step = 0; step < MOST_STEPS; step++) {
    const means = new Float64Array(column.length);
    for (const [at, groups] of effects.entries()) addMeans(means, left, groups, sizes[at] as Float64Array);
    const remaining = dot(means, left);
    if (remaining <= enough) return left;
    for (let row = 0; row < left.length; row++)
      direction[row] = (means[row] as number) + (remaining / earlier) * (direction[row] as number);
    const length = dot(direction, left) / dot(direction, direction);
    for (let row = 0; row < left.length; row++) (left[row] as number) -= length * (direction[row] as number);
    earlier = remaining;
  }
  return null;
}

function addMeans(sums: Float64Array, values: Float64Array, groups: Groups, sizes: Float64Array): void {
  const means = totalsBy(groups, values).map((total, group) => total / (sizes[group] as number));
  for (let row = 0; row < sums.length; row++)
    (sums[row] as number) += means[groups.ofRow[row] as number] as number;
}
