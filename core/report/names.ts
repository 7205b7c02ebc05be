import type { Baseline, Method } from '../evaluation/evaluation.ts';
import type { Pattern, Regime } from '../evaluation/groups.ts';
import type { Part } from '../evaluation/split.ts';
import type { Agent, ConfidenceSource } from '../judgment/judgment.ts';
import type { Target } from '../market/target.ts';
import type { RunFacts } from './run-facts.ts';

const FINBERTS = ['yiyanghkust/finbert-tone', 'prosusai/finbert'];

export const AGENT_NAMES: Record<Agent, string> = {
  performance: 'Performance',
  guidance: 'Guidance',
  risk: 'Risk',
};

export const PART_NAMES: Record<Part, string> = { train: 'Training', dev: 'Development', test: 'Test' };

export const REGIME_NAMES: Record<Regime, string> = {
  agreement: 'All three agree',
  split: '2-1 split',
  high_conflict: 'High conflict',
};

export const PATTERN_NAMES: Record<Pattern, string> = {
  beat_weak_guidance: 'Beat, weak guidance',
  growth_with_risk: 'Growth with risk',
  routine: 'Routine',
  other: 'The rest',
};

export const TARGET_MEANINGS: Record<Target, string> = {
  reaction: 'the close-to-close return that ends at the first close after the release',
  following: "the close-to-close return of the first trading day after the release's date",
  tradable: 'the open-to-close return of the first trading day that opens after the release',
};

export const SOURCE_MEANINGS: Record<ConfidenceSource, string> = {
  logprobs: 'with a confidence from log-probabilities',
  stated: 'with the confidence that the model stated, for want of log-probabilities',
  violation: 'counted as neutral with confidence 0, after two replies without a label',
};

/** Another classifier's figures must never pass for FinBERT's. Without a run's facts, the column's name stands. */
export function toneName(finbert?: RunFacts['finbert']): string {
  if (!finbert || 'missing' in finbert || FINBERTS.includes(finbert.model.name.toLowerCase()))
    return 'FinBERT';
  return `Tone baseline (${finbert.model.name})`;
}

const METHOD_NAMES: Record<Exclude<Method, 'finbert'> | Baseline, string> = {
  performance: 'Performance agent',
  guidance: 'Guidance agent',
  risk: 'Risk agent',
  majority_vote: 'Majority vote',
  confidence_vote: 'Confidence vote',
  aggregator: 'Aggregator',
  probability_aggregator: 'Probability aggregator',
  always_up: 'Always up',
  dictionary: 'Dictionary',
  performance_threshold: 'Performance, trained',
  guidance_threshold: 'Guidance, trained',
  risk_threshold: 'Risk, trained',
  without_performance: 'Without performance',
  without_guidance: 'Without guidance',
  without_risk: 'Without risk',
};

export function methodName(method: Method | Baseline, finbert?: RunFacts['finbert']): string {
  return method === 'finbert' ? toneName(finbert) : METHOD_NAMES[method];
}

export function direction(up: boolean): 'up' | 'down' {
  return up ? 'up' : 'down';
}
