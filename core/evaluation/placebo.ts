import { average } from '../aggregator/scaler.ts';
import { type Interval, middleOf, seededDraws } from './bootstrap.ts';
import type { Calls } from './estimate.ts';
import { balancedAccuracy, type Case, countUp, metricsOfCalls } from './metrics.ts';

const SHUFFLES = 1000;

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
export function placeboOf(rows: Case[], calls: Calls): Placebo | null {
  const actual = metricsOfCalls(rows, calls).balanced_accuracy;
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
