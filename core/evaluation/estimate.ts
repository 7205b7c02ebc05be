import { type Days, daysOf, type Interval, intervalsOf, observed, type Statistic } from './bootstrap.ts';
import { balancedAccuracy, type Case, type Metrics, metricsOfCalls } from './metrics.ts';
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
    estimates[name] = { ...metricsOfCalls(rows, calls), interval: intervals[at] ?? null };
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
