import {
  type Aggregator,
  type AggregatorMethod,
  agentsReadBy,
  type Extras,
  methodOf,
  opinionsOf,
  scorerOf,
  thresholdOf,
} from './aggregator.ts';
import { sigmoid } from './logistic.ts';
import { confidenceVote, type Opinions } from './votes.ts';

export interface Prediction {
  /** That the return is above 0. A vote has none. */
  probability: number | null;
  up: boolean;
  method: AggregatorMethod | 'confidence_vote';
}

/** Until an aggregator is trained, the confidence vote stands in. */
export function predict(aggregator: Aggregator | null, judgments: Opinions, extras?: Extras): Prediction {
  if (!aggregator) return { probability: null, up: confidenceVote(judgments), method: 'confidence_vote' };
  const probability = sigmoid(scorerOf(aggregator)(opinionsOf(agentsReadBy(aggregator), judgments), extras));
  return { probability, up: probability > thresholdOf(aggregator), method: methodOf(aggregator) };
}
