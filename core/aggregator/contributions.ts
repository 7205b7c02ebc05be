import { seededDraws } from '../evaluation/bootstrap.ts';
import type { Agent, Panel } from '../judgment/judgment.ts';
import { agentsIn, memberOf, panelOf } from '../panel/panel.ts';
import {
  type Aggregator,
  agentsReadBy,
  type Extras,
  extraOf,
  opinionsOf,
  type Scorer,
  scorerOf,
} from './aggregator.ts';
import { scaled } from './scaler.ts';
import { hasView, type Opinion, type Opinions, voteOf } from './votes.ts';

/** Exact values take a score for every subset of the agents. A larger panel's are estimated. */
const MOST_EXACT_AGENTS = 10;
const SAMPLED_ORDERS = 100;

/** `baseline` and the parts of the agents and extras, by name, add up to the log-odds of up; for the vote, to its sum. */
export interface Contributions extends Panel<number> {
  baseline: number;
}

/**
 * How far each agent moved a prediction, compared with having had nothing to say. The paper's features mix
 * the agents, so an agent's part is its Shapley value. Where they do not mix, that is the sum of its terms.
 * An extra's part is its term, which is 0 at the training mean.
 */
export function contributionsOf(
  aggregator: Aggregator | null,
  judgments: Opinions,
  extras?: Extras,
): Contributions {
  if (!aggregator) {
    return { baseline: 0, ...panelOf(agentsIn(judgments), (agent) => voteOf(memberOf(judgments, agent))) };
  }
  const [agents, score] = [agentsReadBy(aggregator), scorerOf(aggregator)];
  const spoken = opinionsOf(agents, judgments);
  const silent = spoken.map((opinion, at) =>
    hasView(opinion) ? silence(aggregator, agents[at] as Agent) : opinion,
  );
  const sharesOf = agents.length > MOST_EXACT_AGENTS ? sampledShares : exactShares;
  const shares = sharesOf(score, spoken, silent);
  const parts = panelOf(agentsIn(judgments), (agent) => shares[agents.indexOf(agent)] ?? 0);
  const further = aggregator.terms
    .filter(({ feature }) => aggregator.extras?.includes(feature))
    .map((term) => [term.feature, term.coefficient * scaled(extraOf(extras, term.feature), term)]);
  return { baseline: score(silent), ...parts, ...Object.fromEntries(further) };
}

function exactShares(score: Scorer, spoken: Opinion[], silent: Opinion[]): number[] {
  const n = spoken.length;
  const scores: number[] = [];
  const weights: number[] = [];
  for (let speakers = 0; speakers < 2 ** n; speakers++) {
    const opinions = spoken.map((opinion, at) => (speakers & (1 << at) ? opinion : (silent[at] as Opinion)));
    const size = spoken.reduce((sum, _, at) => sum + ((speakers >> at) & 1), 0);
    scores.push(score(opinions));
    weights.push(size === n ? 0 : 1 / (n * waysToChoose(n - 1, size)));
  }
  const gain = (speakers: number, at: number): number =>
    (scores[speakers | (1 << at)] as number) - (scores[speakers] as number);
  return spoken.map((_, at) =>
    weights.reduce((sum, weight, speakers) => sum + weight * gain(speakers, at), 0),
  );
}

/** The agents speak in seeded orders. Each order's steps add up to the whole, and so do their means. */
function sampledShares(score: Scorer, spoken: Opinion[], silent: Opinion[]): number[] {
  const [shares, below] = [spoken.map(() => 0), seededDraws()];
  for (let order = 0; order < SAMPLED_ORDERS; order++) {
    const [waiting, opinions] = [[...spoken.entries()], [...silent]];
    for (let before = score(opinions); waiting.length > 0; ) {
      const [at, opinion] = waiting.splice(below(waiting.length), 1)[0] as [number, Opinion];
      opinions[at] = opinion;
      const after = score(opinions);
      (shares[at] as number) += (after - before) / SAMPLED_ORDERS;
      before = after;
    }
  }
  return shares;
}

function waysToChoose(from: number, taken: number): number {
  return taken === 0 ? 1 : (waysToChoose(from - 1, taken - 1) * from) / taken;
}

/** Neutral, at the agent's usual confidence, and with no probabilities. */
function silence({ terms }: Aggregator, agent: Agent): Opinion {
  const name = `${agent}_confidence`;
  return { label: 'neutral', confidence: terms.find(({ feature }) => feature === name)?.mean ?? 0 };
}
