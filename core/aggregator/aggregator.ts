import type { Feature, Features } from './features.ts';
import { sigmoid } from './logistic.ts';
import { type Scaler, scaled } from './scaler.ts';

/** One feature of a trained aggregator. The coefficient applies to the scaled value. */
export interface Term extends Scaler {
  feature: Feature;
  coefficient: number;
}

/** Plain JSON, and all that scoring needs. The terms are a list, so their order survives any store. */
export interface Aggregator {
  /** The inverse of the penalty's strength. */
  c: number;
  intercept: number;
  terms: Term[];
}

export function probabilityOf({ intercept, terms }: Aggregator, features: Features): number {
  return sigmoid(
    terms.reduce((score, term) => score + term.coefficient * scaled(features[term.feature], term), intercept),
  );
}
