import { CholeskyDecomposition, Matrix } from 'ml-matrix';
import { average, sumOf } from '../vectors.ts';
import { type DailySeries, endOf, NO_DAYS, seriesOf, valueOn } from './daily-series.ts';
import { lengthOf, type Window, type WindowPlan, windowColumnNames } from './event-windows.ts';
import type { UnlabelledReason } from './target.ts';

const ESTIMATION: Window = { from: -250, to: -11 };
/** A year, without its last month, in which returns tend to reverse. */
const MOMENTUM: Window = { from: -250, to: -21 };
const MIN_ESTIMATION_DAYS = 120;
/** A regressor that the others explain to within this share of its squares has no coefficient of its own. */
const COLLINEAR = 1e-10;

/** One disclosure's place in the market. */
export interface Event {
  /** The number of day 0. */
  day: number;
  own: DailySeries;
  benchmark: DailySeries;
}

/** A day's abnormal return is `own` less `riskFree`, less the intercept and the regressors times their slopes. */
interface Model {
  riskFree: DailySeries | null;
  regressors: DailySeries[];
  /** The intercept, and then the slopes. */
  coefficients: number[];
}

export type Abnormal = Event & Model;

/** One disclosure's windows and controls. */
export interface RowWindows {
  plan: WindowPlan;
  /** In the order of `windowColumnNames`. NaN is unknown. */
  values: number[];
  /** For each window, why it is unknown. Absent if all are known. */
  reasons?: (UnlabelledReason | null)[];
  /** Absent where no day has an abnormal return. */
  abnormal?: Abnormal;
}

const LESS_BENCHMARK = [0, 1];

/** Gives the windows of an event, or empty ones for the reason that there is no event. */
export function windowMeasurer(plan: WindowPlan): (event: Event | UnlabelledReason) => RowWindows {
  const { windows, factors } = plan;
  const riskFree = factors ? seriesOf(factors.dates, factors.riskFree) : null;
  const factorSeries = Object.values(factors?.returns ?? {}).map((each) =>
    seriesOf(factors?.dates ?? [], each),
  );
  const gap = factors ? 'no_factors' : 'no_benchmark';
  const unknown = windows.flatMap(() => [Number.NaN, Number.NaN]);

  return (event) => {
    if (typeof event === 'string')
      return {
        plan,
        values: windowColumnNames(plan).map(() => Number.NaN),
        reasons: windows.map(() => event),
      };
    const { day, own, benchmark } = event;
    const marketModel = leastSquares(event, null, [benchmark]);
    const controls = [momentumOf(event), volatilityOf(event), marketModel?.[1] ?? Number.NaN];
    const regressors = factors ? factorSeries : [benchmark];
    const fitted = factors ? leastSquares(event, riskFree, regressors) : marketModel;
    const coefficients = plan.abnormal === 'benchmark' ? LESS_BENCHMARK : fitted;
    const whyUnknown = (window: Window): UnlabelledReason => {
      if (knownIn(own, day, window).length < lengthOf(window))
        return day + window.to >= endOf(own) ? 'prices_end' : 'missing_price';
      const isCovered = [riskFree ?? own, ...regressors].every(
        (series) => knownIn(series, day, window).length === lengthOf(window),
      );
      return isCovered ? 'no_fit' : gap;
    };
    if (!coefficients) return { plan, values: unknown.concat(controls), reasons: windows.map(whyUnknown) };

    const abnormal = { day, own, benchmark, riskFree, regressors, coefficients };
    const figures = windows.map((window) => figuresOf(abnormal, window));
    const values = figures.flat().concat(controls);
    if (!figures.some(([sum]) => Number.isNaN(sum))) return { plan, values, abnormal };
    const reasons = windows.map((window, at) => (Number.isNaN(figures[at]?.[0]) ? whyUnknown(window) : null));
    return { plan, values, reasons, abnormal };
  };
}

/** On the day that is `offset` trading days from day 0. NaN if any of its parts is unknown. */
export function abnormalOn(
  { day, own, riskFree, regressors, coefficients }: Abnormal,
  offset: number,
): number {
  const on = day + offset;
  let value = valueOn(own, on) - (riskFree ? valueOn(riskFree, on) : 0) - (coefficients[0] as number);
  for (let at = 0; at < regressors.length; at++)
    value -= (coefficients[at + 1] as number) * valueOn(regressors[at] ?? NO_DAYS, on);
  return value;
}

/** By their columns' names. Null is unknown. */
export function windowCells({ plan, values }: RowWindows): Record<string, number | null> {
  return Object.fromEntries(windowColumnNames(plan).map((name, at) => [name, knownOrNull(values[at])]));
}

export function knownOrNull(value = Number.NaN): number | null {
  return Number.isNaN(value) ? null : value;
}

function figuresOf(abnormal: Abnormal, { from, to }: Window): [sum: number, deviation: number] {
  const days: number[] = [];
  for (let offset = from; offset <= to; offset++) days.push(abnormalOn(abnormal, offset));
  return [sumOf(days), deviationOf(days)];
}

function momentumOf({ own, day }: Event): number {
  const days = knownIn(own, day, MOMENTUM);
  if (days.length < MIN_ESTIMATION_DAYS) return Number.NaN;
  return days.reduce((worth, value) => worth * (1 + value), 1) - 1;
}

function volatilityOf({ own, day }: Event): number {
  const days = knownIn(own, day, ESTIMATION);
  return days.length < MIN_ESTIMATION_DAYS ? Number.NaN : deviationOf(days);
}

function knownIn(series: DailySeries, day: number, { from, to }: Window): number[] {
  const known: number[] = [];
  for (let on = day + from; on <= day + to; on++) {
    const value = valueOn(series, on);
    if (!Number.isNaN(value)) known.push(value);
  }
  return known;
}

/** Of a sample, so NaN for one value. */
function deviationOf(values: number[]): number {
  const mean = average(values);
  return Math.sqrt(values.reduce((sum, value) => sum + (value - mean) ** 2, 0) / (values.length - 1));
}

/** On the estimation days that have every value. Null with too few of them, or with collinear regressors. */
function leastSquares(
  { day, own }: Event,
  riskFree: Model['riskFree'],
  regressors: DailySeries[],
): number[] | null {
  const size = regressors.length + 1;
  // A day's 1, regressors and excess return; and the sums of their products.
  const terms = new Float64Array(size + 1).fill(1);
  const products = new Float64Array((size + 1) * size);
  for (let on = day + ESTIMATION.from; on <= day + ESTIMATION.to; on++) {
    let total = valueOn(own, on) - (riskFree ? valueOn(riskFree, on) : 0);
    terms[size] = total;
    for (let at = 1; at < size; at++) {
      terms[at] = valueOn(regressors[at - 1] as DailySeries, on);
      total += terms[at] as number;
    }
    if (Number.isNaN(total)) continue;
    for (let row = 0; row <= size; row++)
      for (let column = 0; column <= row && column < size; column++)
        (products[row * size + column] as number) += (terms[row] as number) * (terms[column] as number);
  }
  if ((products[0] as number) < MIN_ESTIMATION_DAYS) return null;

  const squares = new Matrix(size, size);
  for (let row = 0; row < size; row++)
    for (let column = 0; column <= row; column++) {
      const product = products[row * size + column] as number;
      squares.set(row, column, product).set(column, row, product);
    }
  const cholesky = new CholeskyDecomposition(squares);
  const pivots = cholesky.lowerTriangularMatrix.diag();
  if (!pivots.every((pivot, at) => pivot ** 2 > COLLINEAR * squares.get(at, at))) return null;
  return cholesky
    .solve(Matrix.columnVector(products.subarray(size * size)))
    .to1DArray()
    .slice();
}
