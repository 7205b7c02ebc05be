import { type Case, metricsOf } from '../evaluation/metrics.ts';
import { AGENTS, type Agent } from '../judgment/judgment.ts';
import { type Aggregator, type Input, isStandardised } from './aggregator.ts';
import { designOf, inputColumns } from './design.ts';
import { FEATURES } from './features.ts';
import { fitLogistic, logLoss, scoresOf, sigmoid } from './logistic.ts';
import { oddsFeatureNames } from './odds-features.ts';
import { average, fitScaler, UNSCALED } from './scaler.ts';
import type { Opinions } from './votes.ts';

/** Ascending, because a tie goes to the smaller. */
const C_GRID = [0.001, 0.01, 0.1, 1, 10, 100];

export interface TrainingRow extends Case {
  judgments: Opinions;
}

/** Each must hold both classes. Only `train` is fitted; `dev` picks C, with no refit. */
export type TrainingRows = Record<'train' | 'dev', TrainingRow[]>;

export interface Training<Figure extends string> {
  aggregator: Aggregator;
  /** How each C did on the development rows. */
  tuning: ({ c: number } & Record<Figure, number>)[];
}

interface Trial {
  aggregator: Aggregator;
  devScores: Float64Array;
  meanProbability: () => number;
}

/** The paper's aggregator. */
export function trainAggregator(rows: TrainingRows): Training<'balanced_accuracy'> {
  const trials = fitEach(FEATURES, rows).map(({ aggregator, devScores }) => ({
    aggregator,
    score: metricsOf(rows.dev, (_, at) => sigmoid(devScores[at] as number) > 0.5).balanced_accuracy ?? 0,
  }));
  const best = trials.reduce((best, trial) => (trial.score > best.score ? trial : best));
  return {
    aggregator: best.aggregator,
    tuning: trials.map(({ aggregator, score }) => ({ c: aggregator.c, balanced_accuracy: score })),
  };
}

/**
 * C goes by log loss, which keeps the probabilities calibrated. For such probabilities, balanced accuracy is
 * greatest with the threshold at their mean; a search for the best cut would mostly fit noise.
 */
export function trainProbabilityAggregator(
  rows: TrainingRows,
  agents: readonly Agent[] = AGENTS,
): Training<'log_loss'> {
  const trials = fitEach(oddsFeatureNames(agents), rows).map((trial) => ({
    ...trial,
    loss: average(trial.devScores.map((score, row) => logLoss(score, rows.dev[row]?.up === true))),
  }));
  const best = trials.reduce((best, trial) => (trial.loss < best.loss ? trial : best));
  return {
    aggregator: { ...best.aggregator, threshold: best.meanProbability() },
    tuning: trials.map(({ aggregator, loss }) => ({ c: aggregator.c, log_loss: loss })),
  };
}

function fitEach(features: readonly Input[], rows: TrainingRows): Trial[] {
  const known = inputColumns(features, rows.train);
  const scalers = features.map((feature, at) => ({
    feature,
    ...(isStandardised(feature) ? fitScaler(known[at] as Float64Array) : UNSCALED),
  }));
  const train = designOf(known, scalers);
  const dev = designOf(inputColumns(features, rows.dev), scalers);
  const up = rows.train.map((row) => row.up);

  return fitLogistic({ columns: train, up }, C_GRID).map((weights, place) => {
    const c = C_GRID[place] as number;
    const terms = scalers.map((scaler, at) => ({ ...scaler, coefficient: weights[at + 1] as number }));
    return {
      aggregator: { c, intercept: weights[0] as number, terms },
      devScores: scoresOf(dev, weights),
      meanProbability: () => average(scoresOf(train, weights).map(sigmoid)),
    };
  });
}
