import { inverse, Matrix } from 'ml-matrix';
import { InputError } from '../errors.ts';
import { count, counted } from '../report/numbers.ts';
import { printable } from '../report/printable.ts';
import { absorb, dot, type Groups } from './absorb.ts';
import { type Formula, INTERCEPT } from './formula.ts';

/** A column counts as explained when less than this share of its sum of squares is left. */
const NOTHING_LEFT = 1e-10;
/** The same, of its squares about 0: all that rounding leaves of a constant. */
const ROUNDING = 1e-24;
/** A term is part of a collinear set if its standardised weight in it is above this. */
const TAKES_PART = 1e-4;

export interface Fit {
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
  effects: Groups[],
): Fit {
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
    const weights = combination(n, units, inverted.getRow(at)).map((weight) => weight / length);
    return { name, estimate: dot(weights, y.unit) * y.length, weights };
  });
  const residuals = combination(
    n,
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

function variableOf(name: string, values: Float64Array, effects: Groups[], formula: Formula): Variable {
  const mean = values.reduce((sum, value) => sum + value, 0) / values.length;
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

function interceptOf(y: Variable, terms: Variable[], slopes: Fit['coefficients']): Fit['coefficients'][0] {
  const [n, shifts] = [y.unit.length, terms.map(({ mean }) => -mean)];
  const columns = slopes.map(({ weights }) => weights);
  return {
    name: INTERCEPT,
    estimate: slopes.reduce((sum, { estimate }, at) => sum + estimate * (shifts[at] as number), y.mean),
    weights: combination(n, columns, shifts).map((weight) => weight + 1 / n),
  };
}

function combination(n: number, columns: Float64Array[], weights: number[]): Float64Array {
  const sums = new Float64Array(n);
  for (const [at, column] of columns.entries())
    for (let row = 0; row < n; row++)
      (sums[row] as number) += (weights[at] as number) * (column[row] as number);
  return sums;
}
