import { type Feature, featuresOf, STANDARDISED } from './features.ts';
import { type OddsFeature, oddsFeaturesOf } from './odds-features.ts';
import { type Scaler, scaled } from './scaler.ts';
import type { Opinions } from './votes.ts';

/** The paper's first, since it wins a tie. */
export const AGGREGATORS = ['aggregator', 'probability_aggregator'] as const;
export type AggregatorMethod = (typeof AGGREGATORS)[number];

export type Input = Feature | OddsFeature;

/** One feature of a trained aggregator. The coefficient applies to the scaled value. */
export interface Term extends Scaler {
  feature: Input;
  coefficient: number;
}

/** Plain JSON, and all that scoring needs. The terms are a list, so their order survives any store. */
export interface Aggregator {
  /** The inverse of the penalty's strength. */
  c: number;
  intercept: number;
  terms: Term[];
  /** Only the probability aggregator has one. The paper's says up above one half. */
  threshold?: number;
}

export function methodOf({ threshold }: Aggregator): AggregatorMethod {
  return threshold === undefined ? 'aggregator' : 'probability_aggregator';
}

export function thresholdOf({ threshold = 0.5 }: Aggregator): number {
  return threshold;
}

/** Training and scoring both come through here, so they cannot drift apart. */
export function inputsOf(method: AggregatorMethod, opinions: Opinions): Partial<Record<Input, number>> {
  return method === 'aggregator' ? featuresOf(opinions) : oddsFeaturesOf(opinions);
}

export function isStandardised(feature: Input): boolean {
  return STANDARDISED.has(feature as Feature) || feature.endsWith('log_odds');
}

/** The log-odds of up. */
export function scoreOf(aggregator: Aggregator, opinions: Opinions): number {
  const inputs = inputsOf(methodOf(aggregator), opinions);
  return aggregator.terms.reduce(
    (score, term) => score + term.coefficient * scaled(inputs[term.feature] ?? Number.NaN, term),
    aggregator.intercept,
  );
}
