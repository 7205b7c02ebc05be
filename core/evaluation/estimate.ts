import {
  type Days,
  daysOf,
  type Interval,
  intervalsOf,
  observed,
  type Statistic,
  totalOver,
} from './bootstrap.ts';
import { balancedAccuracy, type Case, type Metrics, metricsOf } from './metrics.ts';
import { whyNoInterval, whyUnmeasurable } from './shortfalls.ts';

export interface DatedCase extends Case {
  returnDate: string;
}

/** Whether a method said up, for each of some rows. */
export type Calls = boolean[];

export interface Estimate extends Metrics {
  /** Of the balanced accuracy. */
  interval: Interval | null;
}

export interface Finding extends Estimate {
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
  rows: DatedCase[],
  methods: Partial<Record<Name, Calls>>,
): Partial<Record<Name, Estimate>> {
  const days = daysOf(rows);
  const entries = Object.entries(methods) as [Name, Calls][];
  const intervals = intervalsOf(
    days.count,
    entries.map(([, calls]) => balancedAccuracyOver(days, rows, calls)),
  );
  const estimates: Partial<Record<Name, Estimate>> = {};
  for (const [at, [name, calls]] of entries.entries())
    estimates[name] = {
      ...metricsOf(rows, (_, row) => calls[row] === true),
      interval: intervals[at] ?? null,
    };
  return estimates;
}

export function findingOf(rows: DatedCase[], calls: Calls, noun = 'test row'): Finding {
  const estimate = estimatesOf(rows, { calls }).calls as Estimate;
  const reason = whyUnmeasurable(rows, noun) ?? (estimate.interval ? null : whyNoInterval(rows, noun));
  return { ...estimate, reason };
}

export function noFinding(n: number, reason: string): Finding {
  return { n, accuracy: null, macro_f1: null, balanced_accuracy: null, interval: null, reason };
}

/** Paired: both methods are measured on each resample, so what moves them together cancels. */
export function differencesOf(rows: DatedCase[], pairs: [Calls, Calls][]): Difference[] {
  const days = daysOf(rows);
  const statistics = pairs.map(([first, second]): Statistic => {
    const [a, b] = [balancedAccuracyOver(days, rows, first), balancedAccuracyOver(days, rows, second)];
    return (draws) => a(draws) - b(draws);
  });
  const intervals = intervalsOf(days.count, statistics);
  return statistics.map((statistic, at) => {
    const difference = observed(days.count, statistic);
    return {
      n: rows.length,
      difference: Number.isNaN(difference) ? null : difference,
      interval: intervals[at] ?? null,
    };
  });
}

function balancedAccuracyOver(days: Days, rows: Case[], calls: Calls): Statistic {
  const rose = (row: number): boolean => rows[row]?.up === true;
  const ups = totalOver(days, (row) => Number(rose(row)));
  const downs = totalOver(days, (row) => Number(!rose(row)));
  const upHits = totalOver(days, (row) => Number(rose(row) && calls[row]));
  const downHits = totalOver(days, (row) => Number(!rose(row) && !calls[row]));
  return (draws) => balancedAccuracy(upHits(draws), ups(draws), downHits(draws), downs(draws));
}
