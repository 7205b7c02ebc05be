import { inverse, Matrix } from 'ml-matrix';
import { InputError } from '../errors.ts';
import { count, counted } from '../report/numbers.ts';
import { printable } from '../report/printable.ts';
import { addMultiple, average, dot, type Grouping, totalsBy, weightedSums } from '../vectors.ts';
import { type Formula, INTERCEPT } from './formula.ts';

/** A column counts as explained when less than this share of its sum of squares is left. */
const NOTHING_LEFT = 1e-10;
/** The same, of its squares about 0: all that rounding leaves of a constant. */
const ROUNDING = 1e-24;
/** A term is part of a collinear set if its standardised weight in it is above this. */
const TAKES_PART = 1e-4;

export interface Solution {
  /** Each estimate is the sum of the outcome times its `weights`, a weight for each row. */
  coefficients: { name: string; estimate: number; weights: Float64Array }[];
  residuals: Float64Array;
  /** K: the terms, the intercept, and each effect's groups less one, as a regression with dummies has them. */
  parameters: number;
  rSquared: number;
  withinRSquared: number;
}

interface Variable {
  name: string;
  mean: number;
  /** Its sum of squares about the mean. */
  total: number;
  /** What the intercept and the effects leave of it, scaled to a length of 1, and the length that it had. */
  unit: Float64Array;
  length: number;
}

/** Throws an InputError that names the cause where the coefficients cannot be told apart. */
export function leastSquares(
  formula: Formula,
  valuesOf: (name: string) => Float64Array,
  effects: Grouping[],
): Solution {
  const n = valuesOf(formula.outcome).length;
  const parameters = effects.reduce((sum, groups) => sum + groups.count - 1, 1 + formula.terms.length);
  if (n <= parameters)
    throw new InputError(
      `it has ${counted(parameters, 'coefficient')}${effects.length > 0 ? ', with those of the fixed effects,' : ''} and only ${count(n)} of the rows can be used`,
    );
  const prepare = (name: string): Variable => variableOf(name, valuesOf(name), effects, formula);
  const [y, terms] = [prepare(formula.outcome), formula.terms.map(prepare)];
  const units = terms.map(({ unit }) => unit);
  const inverted = invertedProducts(terms);
  const slopes = terms.map(({ name, length }, at) => {
    const weights = weightedSums(units, inverted.getRow(at)).map((weight) => weight / length);
    return { name, estimate: dot(weights, y.unit) * y.length, weights };
  });
  const residuals = weightedSums(
    [y.unit, ...units],
    [y.length, ...slopes.map(({ estimate }, at) => -estimate * (terms[at] as Variable).length)],
  );
  const squares = dot(residuals, residuals);
  if (squares < NOTHING_LEFT * y.length ** 2)
    throw new InputError(`its terms give ${printable(y.name)} exactly, so one of them must restate it`);
  return {
    coefficients: effects.length > 0 ? slopes : [...slopes, interceptOf(y, terms, slopes)],
    residuals,
    parameters,
    rSquared: 1 - squares / y.total,
    withinRSquared: 1 - squares / y.length ** 2,
  };
}

function variableOf(name: string, values: Float64Array, effects: Grouping[], formula: Formula): Variable {
  const mean = average(values);
  const centred = values.map((value) => value - mean);
  const [total, shown] = [dot(centred, centred), printable(name)];
  if (!Number.isFinite(total)) throw new InputError(`${shown} holds numbers that are too large to square`);
  if (total <= ROUNDING * dot(values, values) || values.every((value) => value === values[0]))
    throw new InputError(`${shown} is the same in every row that can be used`);
  const left = absorb(effects, centred);
  if (!left) throw new InputError('its fixed effects share too few rows to be told apart; drop one');
  const length = Math.sqrt(dot(left, left));
  if (length ** 2 < NOTHING_LEFT * total)
    throw new InputError(
      `${shown} is absorbed by the fixed effects (${printable(formula.effects.join(', '))}), within which it does not vary; drop one or the other`,
    );
  return { name, mean, total, length, unit: left.map((value) => value / length) };
}

/** The inverse of the terms' correlations. Each term is first tried against those before it. */
function invertedProducts(terms: Variable[]): Matrix {
  const products = terms.map((a) => terms.map((b) => dot(a.unit, b.unit)));
  let inverted = new Matrix(0, 0);
  for (const [at, term] of terms.entries()) {
    const shared = Matrix.columnVector((products[at] as number[]).slice(0, at));
    const weights = inverted.mmul(shared);
    if (1 - weights.dot(shared) < NOTHING_LEFT) {
      const others = terms.slice(0, at).filter((_, other) => Math.abs(weights.get(other, 0)) > TAKES_PART);
      throw new InputError(
        `${printable(term.name)} is collinear with ${printable(others.map(({ name }) => name).join(' and '))}; drop one of them`,
      );
    }
    inverted = inverse(new Matrix(products).subMatrix(0, at, 0, at));
  }
  return inverted;
}

function interceptOf(
  y: Variable,
  terms: Variable[],
  slopes: Solution['coefficients'],
): Solution['coefficients'][0] {
  const [n, shifts] = [y.unit.length, terms.map(({ mean }) => -mean)];
  const columns = slopes.map(({ weights }) => weights);
  return {
    name: INTERCEPT,
    estimate: slopes.reduce((sum, { estimate }, at) => sum + estimate * (shifts[at] as number), y.mean),
    weights: weightedSums(columns, shifts, n).map((weight) => weight + 1 / n),
  };
}

const TOLERANCE = 1e-12;
const MOST_STEPS = 10_000;

/**
 * What is left of a column after least squares on a dummy for every group of every effect. Null if that does not
 * settle. Conjugate gradients need far fewer passes than taking out means in turn, where few firms share a date.
 */
function absorb(effects: Grouping[], column: Float64Array): Float64Array | null {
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
    addMultiple(left, -length, direction);
    earlier = remaining;
  }
  return null;
}

function addMeans(sums: Float64Array, values: Float64Array, groups: Grouping, sizes: Float64Array): void {
  const means = totalsBy(groups, values).map((total, group) => total / (sizes[group] as number));
  for (let row = 0; row < sums.length; row++)
    (sums[row] as number) += means[groups.ofRow[row] as number] as number;
}
