import { type Case, metricsOf } from '../evaluation/metrics.ts';
import type { Aggregator } from './aggregator.ts';
import { FEATURES, featuresOf, STANDARDISED } from './features.ts';
import { fitLogistic } from './logistic.ts';
import { predict } from './predict.ts';
import { fitScaler, scaled, UNSCALED } from './scaler.ts';
import type { Opinions } from './votes.ts';

/** Ascending, because a tie goes to the smaller. */
const C_GRID = [0.001, 0.01, 0.1, 1, 10, 100];

export interface TrainingRow extends Case {
  judgments: Opinions;
}

export interface Training {
  aggregator: Aggregator;
  /** How each C did on the development rows. */
  tuning: { c: number; balanced_accuracy: number | null }[];
}

/** Fits on `train` alone and picks C on `dev`, with no refit. Each must hold both classes. */
export function trainAggregator(train: TrainingRow[], dev: TrainingRow[]): Training {
  const trials = fitEach(train, C_GRID).map((aggregator) => ({
    aggregator,
    score: metricsOf(dev, (row) => predict(aggregator, row.judgments).up).balanced_accuracy,
  }));
  const best = trials.reduce((best, trial) => ((trial.score ?? 0) > (best.score ?? 0) ? trial : best));
  return {
    aggregator: best.aggregator,
    tuning: trials.map(({ aggregator, score }) => ({ c: aggregator.c, balanced_accuracy: score })),
  };
}

function fitEach(train: TrainingRow[], grid: number[]): Aggregator[] {
  const rows = train.map(({ judgments, up }) => ({ features: featuresOf(judgments), up }));
  const columns = FEATURES.map((feature) => ({
    feature,
    ...(STANDARDISED.has(feature) ? fitScaler(rows.map((row) => row.features[feature])) : UNSCALED),
  }));
  const examples = rows.map(({ features, up }) => ({
    inputs: columns.map((column) => scaled(features[column.feature], column)),
    up,
  }));
  return grid.map((c) => {
    const { intercept, weights } = fitLogistic(examples, c);
    return {
      c,
      intercept,
      terms: columns.map((column, at) => ({ ...column, coefficient: weights[at] ?? 0 })),
    };
  });
}
