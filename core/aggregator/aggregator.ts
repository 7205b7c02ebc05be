import type { Agent } from '../judgment/judgment.ts';
import { memberOf, PAPER_AGENTS } from '../panel/panel.ts';
import { type FeatureSet, ODDS_FEATURES, PAPER_FEATURES } from './features.ts';
import { type Scaler, scaled } from './scaler.ts';
import type { Opinion, Opinions } from './votes.ts';

/** The earlier wins a tie. */
export const AGGREGATORS = ['aggregator', 'probability_aggregator', 'combined_aggregator'] as const;
export type AggregatorMethod = (typeof AGGREGATORS)[number];

/** Training and scoring both come through here, so they cannot drift apart. */
export const FEATURES: Record<AggregatorMethod, FeatureSet> = {
  aggregator: PAPER_FEATURES,
  probability_aggregator: ODDS_FEATURES,
  combined_aggregator: ODDS_FEATURES,
};

/** The combined aggregator's further inputs for one row, by name. */
export type Extras = Record<string, number | null>;

/** One feature of a trained aggregator. The coefficient applies to the scaled value. */
export interface Term extends Scaler {
  feature: string;
  coefficient: number;
}

/** Plain JSON, and all that scoring needs. The terms are a list, so their order survives any store. */
export interface Aggregator {
  /** The inverse of the penalty's strength. */
  c: number;
  intercept: number;
  terms: Term[];
  /** The paper's has none, and says up above one half. */
  threshold?: number;
  /** The agents that it reads, in order. Absent for the paper's three. */
  agents?: Agent[];
  /** The further inputs that it reads. Only the combined aggregator has any. */
  extras?: string[];
}

export function methodOf({ threshold, extras }: Aggregator): AggregatorMethod {
  if (extras) return 'combined_aggregator';
  return threshold === undefined ? 'aggregator' : 'probability_aggregator';
}

export function thresholdOf({ threshold = 0.5 }: Aggregator): number {
  return threshold;
}

export function agentsReadBy({ agents }: Aggregator): readonly Agent[] {
  return agents ?? PAPER_AGENTS;
}

export function opinionsOf(agents: readonly Agent[], judgments: Opinions): Opinion[] {
  return agents.map((agent) => memberOf(judgments, agent));
}

/** An unknown one is NaN. */
export function extraOf(extras: Extras | undefined, name: string): number {
  const value = extras?.[name];
  return Number.isFinite(value) ? (value as number) : Number.NaN;
}

/** Gives the log-odds of up, from the opinions of the aggregator's agents in its order. */
export type Scorer = (opinions: Opinion[], extras?: Extras) => number;

/** Finding each term's feature by name costs more than scoring a row. */
const scorers = new WeakMap<Aggregator, Scorer>();

export function scorerOf(aggregator: Aggregator): Scorer {
  const known = scorers.get(aggregator);
  if (known) return known;
  const features = FEATURES[methodOf(aggregator)];
  const further = aggregator.extras ?? [];
  const names = features.names(agentsReadBy(aggregator)).concat(further);
  const terms = aggregator.terms.map((term) => ({ ...term, place: names.indexOf(term.feature) }));
  const scorer: Scorer = (opinions, extras) => {
    const values = features.values(opinions);
    for (const name of further) values.push(extraOf(extras, name));
    let score = aggregator.intercept;
    for (const term of terms) score += term.coefficient * scaled(values[term.place] ?? Number.NaN, term);
    return score;
  };
  scorers.set(aggregator, scorer);
  return scorer;
}
