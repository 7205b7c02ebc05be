import { metricsOfCalls } from '../evaluation/metrics.ts';
import type { Aggregator, AggregatorMethod } from './aggregator.ts';
import { callsOf } from './design.ts';
import { type Training, type TrainingRows, trainAggregator, trainProbabilityAggregator } from './train.ts';

/** Both aggregators, and the one that serves. */
export interface Fit {
  aggregator: Training<'balanced_accuracy'>;
  probability_aggregator: Training<'log_loss'>;
  chosen: Aggregator;
  devBalancedAccuracy: Record<AggregatorMethod, number>;
}

/** The better balanced accuracy on the development rows decides, and a tie goes to the paper's. */
export function fitAndChoose(rows: TrainingRows): Fit {
  const [paper, odds] = [trainAggregator(rows), trainProbabilityAggregator(rows)];
  const onDev = (aggregator: Aggregator): number =>
    metricsOfCalls(rows.dev, callsOf(aggregator, rows.dev)).balanced_accuracy ?? 0;
  const scores = { aggregator: onDev(paper.aggregator), probability_aggregator: onDev(odds.aggregator) };
  return {
    aggregator: paper,
    probability_aggregator: odds,
    chosen: (scores.probability_aggregator > scores.aggregator ? odds : paper).aggregator,
    devBalancedAccuracy: scores,
  };
}
