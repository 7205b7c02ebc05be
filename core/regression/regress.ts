import tCdf from '@stdlib/stats-base-dists-t-cdf';
import tQuantile from '@stdlib/stats-base-dists-t-quantile';
import { InputError } from '../errors.ts';
import type { Interval } from '../evaluation/bootstrap.ts';
import { counted } from '../report/numbers.ts';
import { dot, groupingOf } from '../vectors.ts';
import type { Formula } from './formula.ts';
import { leastSquares, type Solution } from './least-squares.ts';
import {
  type Clusters,
  clustersOf,
  effectiveCount,
  effectiveStretches,
  overlapVariance,
  twoWayVariance,
  wavesOver,
} from './variance.ts';

const CLUSTER_COLUMNS = ['ticker', 'return_date'] as const;

/** Below the first there is no standard error, and below the second it comes with a warning. */
const CLUSTERS = { fewest: 10, enough: 30 };
const FEWEST_EFFECTIVE_CLUSTERS = 3;
const FEWEST_STRETCHES = 2;
/** A variance below this share of the unclustered one is rounding. */
const NO_VARIANCE = 1e-10;

/** Columns of equal length. NaN and null are missing values. */
export interface Observations {
  numbers(name: string): ArrayLike<number>;
  labels(name: string): (string | null)[];
}

/** Users read this and `RegressionModel` as JSON. What is null has its reason among the model's notes. */
export interface Coefficient {
  estimate: number;
  standard_error: number | null;
  /** Where the outcome is a window of several days. The figures below then rest on it. */
  overlap_standard_error: number | null;
  t: number | null;
  degrees_of_freedom: number | null;
  p: number | null;
  interval: Interval | null;
}

export interface RegressionModel {
  formula: string;
  outcome: string;
  fixed_effects: string[];
  n: number;
  left_out: number;
  /** For each column, the rows that lack it. A row may lack several. */
  missing: Record<string, number>;
  clusters: { ticker: number; return_date: number };
  window_days: number;
  r_squared: number | null;
  within_r_squared: number | null;
  coefficients: Record<string, Coefficient>;
  /** Why it could not be fitted, and so has no coefficients. */
  problem: string | null;
  notes: string[];
}

interface Inference {
  clusters: Clusters;
  /** Null for an outcome of one day. */
  waves: Float64Array[] | null;
}

/** Fits the formula to the rows that have every value. The outcome spans `windowDays` trading days. */
export function regress(formula: Formula, data: Observations, windowDays = 1): RegressionModel {
  const rows = [...data.labels('ticker').keys()];
  const { kept, missing } = completeRows(formula, data, rows);
  const labelsOf = (name: string): string[] => picked(data.labels(name), kept) as string[];
  const dates = labelsOf('return_date');
  const clusters = clustersOf(labelsOf('ticker'), dates);
  const model: RegressionModel = {
    formula: formula.text,
    outcome: formula.outcome,
    fixed_effects: formula.effects,
    n: kept.length,
    left_out: rows.length - kept.length,
    missing,
    clusters: { ticker: clusters.ticker.count, return_date: clusters.date.count },
    window_days: windowDays,
    r_squared: null,
    within_r_squared: null,
    coefficients: {},
    problem: null,
    notes: [],
  };
  let fit: Solution;
  try {
    const effects = formula.effects.map((name) => groupingOf(labelsOf(name)));
    fit = leastSquares(formula, (name) => Float64Array.from(picked(data.numbers(name), kept)), effects);
  } catch (error) {
    if (error instanceof InputError) return { ...model, problem: error.message };
    throw error;
  }
  const inference = { clusters, waves: windowDays > 1 ? wavesOver(dates, windowDays) : null };
  const notes = clusterNotes(clusters);
  const coefficients = fit.coefficients.map((each) => [each.name, tested(each, fit, inference, notes)]);
  return {
    ...model,
    r_squared: fit.rSquared,
    within_r_squared: formula.effects.length > 0 ? fit.withinRSquared : null,
    coefficients: Object.fromEntries(coefficients),
    notes,
  };
}

function picked<Value>(column: ArrayLike<Value>, rows: number[]): Value[] {
  return rows.map((row) => column[row] as Value);
}

function completeRows(
  { outcome, terms, effects }: Formula,
  data: Observations,
  rows: number[],
): { kept: number[]; missing: RegressionModel['missing'] } {
  const columns = new Map<string, ArrayLike<number | string | null>>([
    ...[...effects, ...CLUSTER_COLUMNS].map((name) => [name, data.labels(name)] as const),
    ...[outcome, ...terms].map((name) => [name, data.numbers(name)] as const),
  ]);
  const lacking = [...columns].map(
    ([name, cells]) => [name, rows.filter((row) => cells[row] === null || Number.isNaN(cells[row]))] as const,
  );
  const incomplete = new Set(lacking.flatMap(([, some]) => some));
  return {
    kept: rows.filter((row) => !incomplete.has(row)),
    missing: Object.fromEntries(lacking.flatMap(([name, { length }]) => (length ? [[name, length]] : []))),
  };
}

function clusterNotes({ ticker, date }: Clusters): string[] {
  const fewest = Math.min(ticker.count, date.count);
  const sizes = `${counted(ticker.count, 'ticker')} and ${counted(date.count, 'date')}`;
  if (fewest < CLUSTERS.fewest)
    return [`Too few clusters for standard errors: there are ${sizes}, and each needs ${CLUSTERS.fewest}.`];
  return fewest < CLUSTERS.enough
    ? [`Few clusters (${sizes}), so the standard errors may be too small.`]
    : [];
}

/** Adds to `notes` why a figure is withheld. */
function tested(
  { name, estimate, weights }: Solution['coefficients'][0],
  { residuals, parameters }: Solution,
  { clusters, waves }: Inference,
  notes: string[],
): Coefficient {
  const bare: Coefficient = {
    estimate,
    standard_error: null,
    overlap_standard_error: null,
    t: null,
    degrees_of_freedom: null,
    p: null,
    interval: null,
  };
  const ways = [clusters.ticker, clusters.date];
  if (ways.some((groups) => groups.count < CLUSTERS.fewest)) return bare;
  const errors = weights.map((weight, row) => weight * (residuals[row] as number));
  const variance = twoWayVariance(clusters, errors);
  if (!(variance > NO_VARIANCE * dot(errors, errors))) {
    notes.push(`The clustered variance of ${name} is not positive, so it has no standard error.`);
    return bare;
  }
  const errorOf = (of: number): number =>
    Math.sqrt((of * (errors.length - 1)) / (errors.length - parameters));
  const measured = { ...bare, standard_error: errorOf(variance) };
  if (ways.some((groups) => effectiveCount(groups, weights) < FEWEST_EFFECTIVE_CLUSTERS)) {
    notes.push(
      `Too few clusters for ${name}: it rests on one or two tickers or dates, so its standard error cannot be trusted and it is not tested.`,
    );
    return measured;
  }
  let [error, degrees] = [measured.standard_error, Math.min(...ways.map((groups) => groups.count)) - 1];
  if (waves) {
    const stretches = effectiveStretches(clusters, waves, weights);
    if (stretches < FEWEST_STRETCHES) {
      notes.push(
        `The period is too short to test ${name}: the windows overlap, so its standard error may be far too small.`,
      );
      return measured;
    }
    // A fit takes up part of the shocks that it should measure. This restores them, as a jackknife of stretches would.
    const takenUp = (stretches / (stretches - 1)) ** 2 * (waves.length / (waves.length + 1));
    error = errorOf(Math.max(variance, takenUp * overlapVariance(clusters, waves, errors)));
    degrees = Math.min(degrees, stretches - 1);
  }
  const [t, margin] = [estimate / error, tQuantile(0.975, degrees) * error];
  return {
    ...measured,
    overlap_standard_error: waves && error,
    t,
    degrees_of_freedom: degrees,
    p: 2 * tCdf(-Math.abs(t), degrees),
    interval: [estimate - margin, estimate + margin],
  };
}
