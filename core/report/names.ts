import { AGGREGATORS } from '../aggregator/aggregator.ts';
import type { Pattern, Regime } from '../evaluation/groups.ts';
import type { SplitPart } from '../evaluation/split.ts';
import type { Baseline, Method } from '../evaluation/trial.ts';
import type { Agent, ConfidenceSource } from '../judgment/judgment.ts';
import { windowNamed } from '../market/event-windows.ts';
import type { DayTarget, Target } from '../market/target.ts';
import { PAPER_AGENTS } from '../panel/panel.ts';
import { inWords } from './numbers.ts';
import type { Finbert } from './run-facts.ts';

const FINBERTS = ['yiyanghkust/finbert-tone', 'prosusai/finbert'];

export function agentName(agent: string): string {
  return agent.charAt(0).toUpperCase() + agent.slice(1).replaceAll('_', ' ');
}

export const PART_NAMES: Record<SplitPart, string> = { train: 'Training', dev: 'Development', test: 'Test' };

/** A regime is among the voters that have a view, so where `someSilent` its name counts no heads. */
export function regimeNames(
  { length }: readonly Agent[] = PAPER_AGENTS,
  someSilent = false,
): Record<Regime, string> {
  const all = ['One agent alone', 'Both agree'][length - 1] ?? `All ${inWords(length)} agree`;
  return {
    agreement: someSilent && length > 1 ? 'All with a view agree' : all,
    split: length === 3 ? '2-1 split' : 'Most agree',
    high_conflict: 'High conflict',
  };
}

export const PATTERN_NAMES: Record<Pattern, string> = {
  beat_weak_guidance: 'Beat, weak guidance',
  growth_with_risk: 'Growth with risk',
  routine: 'Routine',
  other: 'The rest',
};

const TARGET_MEANINGS: Record<DayTarget, string> = {
  reaction: 'the close-to-close return that ends at the first close after the release',
  following: "the close-to-close return of the first trading day after the release's date",
  tradable: 'the open-to-close return of the first trading day that opens after the release',
};

export function targetMeaning(target: Target): string {
  const window = windowNamed(target);
  if (!window) return TARGET_MEANINGS[target as DayTarget];
  return `the sum of the abnormal returns from day ${window.from} to day ${window.to}`;
}

export const SOURCE_MEANINGS: Record<ConfidenceSource, string> = {
  logprobs: 'with a confidence from log-probabilities',
  stated: 'with the confidence that the model stated, for want of log-probabilities',
  absent: 'left empty, since the disclosure lacks the part that the agent reads',
  violation: 'counted as neutral with confidence 0, after two replies without a label',
};

/** Another classifier's figures must never pass for FinBERT's. Without a run's facts, the column's name stands. */
export function toneName(finbert?: Finbert): string {
  if (!finbert || 'missing' in finbert || FINBERTS.includes(finbert.model.name.toLowerCase()))
    return 'FinBERT';
  return `Tone baseline (${finbert.model.name})`;
}

/** A method that is none of these, and is not made from an agent's name, is an agent. */
const METHODS = ['majority_vote', 'confidence_vote', ...AGGREGATORS, 'always_up', 'dictionary'];

export function methodName(method: Method | Baseline, finbert?: Finbert): string {
  if (method === 'finbert') return toneName(finbert);
  const name = agentName(method);
  if (METHODS.includes(method) || method.startsWith('without_')) return name;
  return method.endsWith('_threshold') ? name.replace(/ threshold$/, ', trained') : `${name} agent`;
}

export function direction(up: boolean): 'up' | 'down' {
  return up ? 'up' : 'down';
}
