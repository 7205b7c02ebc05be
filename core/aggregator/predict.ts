import { type Aggregator, probabilityOf } from './aggregator.ts';
import { featuresOf } from './features.ts';
import { confidenceVote, type Opinions } from './votes.ts';

export interface Prediction {
  /** That the return is above 0. A vote has none. */
  probability: number | null;
  up: boolean;
  method: 'aggregator' | 'confidence_vote';
}

/** Until an aggregator is trained, the confidence vote stands in. */
export function predict(aggregator: Aggregator | null, judgments: Opinions): Prediction {
  if (!aggregator) return { probability: null, up: confidenceVote(judgments), method: 'confidence_vote' };
  const probability = probabilityOf(aggregator, featuresOf(judgments));
  return { probability, up: probability > 0.5, method: 'aggregator' };
}
