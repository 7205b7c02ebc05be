import { AGENTS, type Agent, byAgent, LABEL_SIGNS, type Panel } from '../judgment/judgment.ts';
import { type Aggregator, scoreOf } from './aggregator.ts';
import type { Opinion, Opinions } from './votes.ts';

/** Shapley's weights for three players, by how many of the other two have already spoken. */
const WEIGHTS = [1 / 3, 1 / 6, 1 / 3];

/** `baseline` and the three agents' parts add up to the log-odds of up; for the vote, to its sum. */
export interface Contributions extends Panel<number> {
  baseline: number;
}

/**
 * How far each agent moved a prediction, compared with having had nothing to say. The paper's features mix
 * the agents, so an agent's part is its Shapley value. Where they do not mix, that is the sum of its terms.
 */
export function contributionsOf(aggregator: Aggregator | null, judgments: Opinions): Contributions {
  if (!aggregator) {
    const votes = byAgent((agent) => LABEL_SIGNS[judgments[agent].label] * judgments[agent].confidence);
    return { baseline: 0, ...votes };
  }
  const silent = byAgent((agent) => silence(aggregator, agent));
  const bitOf = (agent: Agent): number => 1 << AGENTS.indexOf(agent);
  const scores = Array.from({ length: 2 ** AGENTS.length }, (_, speakers) =>
    scoreOf(
      aggregator,
      byAgent((agent) => (speakers & bitOf(agent) ? judgments : silent)[agent]),
    ),
  );
  const shareOf = (agent: Agent): number =>
    scores.reduce((sum, score, speakers) => {
      const weight = WEIGHTS[AGENTS.filter((other) => speakers & bitOf(other)).length] ?? 0;
      return sum + weight * ((scores[speakers | bitOf(agent)] as number) - score);
    }, 0);
  return { baseline: scores[0] as number, ...byAgent(shareOf) };
}

/** Neutral, at the agent's usual confidence, and with no probabilities. */
function silence({ terms }: Aggregator, agent: Agent): Opinion {
  const name = `${agent}_confidence`;
  return { label: 'neutral', confidence: terms.find(({ feature }) => feature === name)?.mean ?? 0 };
}
