import { type AggregatorMethod, methodOf } from '../aggregator/aggregator.ts';
import { type Fit, fitAndChoose } from '../aggregator/choose.ts';
import { callsOf } from '../aggregator/design.ts';
import { type Finding, findingOf, noFinding } from './estimate.ts';
import { whyUntrainable } from './shortfalls.ts';
import type { Split } from './split.ts';

/** A split, with the aggregators that its earlier rows give, or why they give none. */
export type Trial = { split: Split } & ({ fit: Fit; untrainable: null } | { fit: null; untrainable: string });

/** The chosen aggregator on a trial's test rows. */
export interface TrialResult extends Finding {
  method: AggregatorMethod | null;
}

export function trialOf(split: Split): Trial {
  const untrainable = whyUntrainable(split);
  return untrainable === null
    ? { split, fit: fitAndChoose(split), untrainable }
    : { split, fit: null, untrainable };
}

export function resultOf(trial: Trial, rows = trial.split.test): TrialResult {
  if (!trial.fit) return { method: null, ...noFinding(rows.length, trial.untrainable) };
  const { chosen } = trial.fit;
  return { method: methodOf(chosen), ...findingOf(rows, callsOf(chosen, rows)) };
}
