import { callsOf } from '../aggregator/design.ts';
import { trainProbabilityAggregator } from '../aggregator/train.ts';
import { AGENTS, type Agent } from '../judgment/judgment.ts';
import type { Calls } from './estimate.ts';
import type { Baseline } from './evaluation.ts';
import { whyNoDictionary } from './shortfalls.ts';
import type { Trial } from './trial.ts';

/** The baselines that the paper lacks, on the test rows. The fitted ones are the probability aggregator on fewer agents. */
export function baselineCalls({ split, fit }: Trial): Partial<Record<Baseline, Calls>> {
  const { test } = split;
  if (test.length === 0) return {};
  const calls: Partial<Record<Baseline, Calls>> = { always_up: test.map(() => true) };
  if (!whyNoDictionary(test)) calls.dictionary = test.map((row) => (row.dictionaryTone ?? 0) > 0);
  if (!fit) return calls;
  const fittedOn = (agents: Agent[]): Calls =>
    callsOf(trainProbabilityAggregator(split, agents).aggregator, test);
  for (const agent of AGENTS) calls[`${agent}_threshold`] = fittedOn([agent]);
  for (const agent of AGENTS) calls[`without_${agent}`] = fittedOn(AGENTS.filter((other) => other !== agent));
  return calls;
}
