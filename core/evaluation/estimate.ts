import { recordOf } from '../collections.ts';
import { average } from '../vectors.ts';
import {
  asShares,
  type Dated,
  type Days,
  daysOf,
  type Interval,
  intervalsOf,
  middleOf,
  observed,
  type Statistic,
  seededDraws,
} from './bootstrap.ts';
import { balancedAccuracy, countUp, type Metrics, type Move, metricsOf } from './metrics.ts';
import { whyNoInterval, whyUnmeasurable } from './shortfalls.ts';

const SHUFFLES = 1000;

export type DatedMove = Move & Dated;

/** Whether a method said up, for each of some rows. Null where it has no view. */
export type Calls = (boolean | null)[];

export interface MethodEstimate extends Metrics {
  /** Of the balanced accuracy. */
  interval: Interval | null;
}

export interface Finding extends MethodEstimate {
  /** Why a figure or the interval is missing. */
  reason: string | null;
}

/** One balanced accuracy less another, on the same rows. */
export interface Difference {
  n: number;
  difference: number | null;
  interval: Interval | null;
}

export function estimatesOf<Name extends string>(
  rows: DatedMove[],
  methods: Partial<Record<Name, Calls>>,
): Partial<Record<Name, MethodEstimate>> {
  const names = Object.keys(methods) as Name[];
  const resampled = resample(
    rows,
    names.map((name) => [methods[name] as Calls]),
  );
  return recordOf(names, (name, at) => ({
    ...metricsOf(rows, methods[name] as Calls),
    interval: asShares(resampled[at]?.interval),
  }));
}

export function findingOf(rows: DatedMove[], calls: Calls, noun = 'test row'): Finding {
  const estimate = estimatesOf(rows, { calls }).calls as MethodEstimate;
  const called = rows.filter((_, at) => calls[at] !== null);
  const reason = whyUnmeasurable(called, noun) ?? (estimate.interval ? null : whyNoInterval(called, noun));
  return { ...estimate, reason };
}

export function noFinding(n: number, reason: string): Finding {
  return { n, accuracy: null, macro_f1: null, balanced_accuracy: null, interval: null, reason };
}

/** Paired: both methods are measured on each resample, so what moves them together cancels. */
export function differencesOf(rows: DatedMove[], pairs: [Calls, Calls][]): Difference[] {
  return resample(rows, pairs).map(({ n, value, interval }) => ({
    n,
    difference: Number.isNaN(value) ? null : value,
    interval,
  }));
}

/** One method's balanced accuracy, less another's if there are two. */
type Figure = [Calls, ...Calls[]];

interface Resampled {
  n: number;
  value: number;
  interval: Interval | null;
}

/** Each figure is measured on the rows where all its methods have a view, and only their days are drawn. */
function resample(rows: DatedMove[], figures: Figure[]): Resampled[] {
  const days = daysOf(rows);
  const whole = figures.filter((figure) => !figure.some((calls) => calls.includes(null)));
  const statistics = whole.map(([first, second]): Statistic => {
    const [a, b] = [
      balancedAccuracyOver(days, rows, first),
      second && balancedAccuracyOver(days, rows, second),
    ];
    return b ? (draws) => a(draws) - b(draws) : a;
  });
  const intervals = intervalsOf(days.count, statistics, days.blocks);
  return figures.flatMap((figure) => {
    const place = whole.indexOf(figure);
    const statistic = statistics[place];
    if (statistic)
      return { n: rows.length, value: observed(days.count, statistic), interval: intervals[place] ?? null };
    const isCalled = (_: unknown, at: number): boolean => figure.every((calls) => calls[at] !== null);
    return resample(rows.filter(isCalled), [figure.map((calls) => calls.filter(isCalled)) as Figure]);
  });
}

/** The calls, without those for rows on which `other` has no view. */
export function whereCalled(calls: Calls, other: Calls): Calls {
  return calls.map((call, at) => (other[at] === null ? null : call));
}

function balancedAccuracyOver(days: Days, rows: Move[], calls: Calls): Statistic {
  // Four counts a day, side by side: rises, those called, falls, and those called.
  const counts = new Int32Array(4 * days.count);
  rows.forEach(({ up }, row) => {
    const place = 4 * (days.ofRow[row] as number) + (up ? 0 : 2);
    (counts[place] as number)++;
    if (calls[row] === up) (counts[place + 1] as number)++;
  });
  return (draws) => balancedAccuracyOn(draws, counts);
}

function balancedAccuracyOn(draws: Int32Array, counts: Int32Array): number {
  let ups = 0;
  let upHits = 0;
  let downs = 0;
  let downHits = 0;
  for (let day = 0, place = 0; day < draws.length; day++, place += 4) {
    const times = draws[day] as number;
    ups += times * (counts[place] as number);
    upHits += times * (counts[place + 1] as number);
    downs += times * (counts[place + 2] as number);
    downHits += times * (counts[place + 3] as number);
  }
  return balancedAccuracy(upHits, ups, downHits, downs);
}

/** The balanced accuracy of the same predictions when the outcomes are dealt out among the rows at random. */
export interface Placebo {
  n: number;
  shuffles: number;
  mean: number;
  /** The middle 95% of the shuffles. */
  range: Interval;
  /** How many shuffles did at least as well as the true outcomes. */
  as_good: number;
}

/** Null without both a rise and a fall. */
export function placeboOf(rows: Move[], calls: Calls): Placebo | null {
  const actual = metricsOf(rows, calls).balanced_accuracy;
  if (actual === null) return null;
  const [n, ups, calledUp] = [rows.length, countUp(rows), calls.filter(Boolean).length];
  const below = seededDraws();
  const scores = Float64Array.from({ length: SHUFFLES }, () => {
    // Only the outcomes that land on the rows called up need dealing: the rest follow.
    let upHits = 0;
    for (let dealt = 0; dealt < calledUp; dealt++) if (below(n - dealt) < ups - upHits) upHits++;
    return balancedAccuracy(upHits, ups, n - ups - (calledUp - upHits), n - ups);
  });
  return {
    n,
    shuffles: SHUFFLES,
    mean: average(scores),
    range: middleOf(scores),
    as_good: scores.filter((score) => score >= actual).length,
  };
}
