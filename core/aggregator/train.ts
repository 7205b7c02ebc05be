import { type Case, metricsOf } from '../evaluation/metrics.ts';
import { AGENTS, type Agent } from '../judgment/judgment.ts';
import {
  type Aggregator,
  type AggregatorMethod,
  type Input,
  inputsOf,
  isStandardised,
} from './aggregator.ts';
import { FEATURES } from './features.ts';
import { type Design, fitLogistic, logLoss, scoresOf, sigmoid } from './logistic.ts';
import { oddsFeatureNames } from './odds-features.ts';
import { average, fitScaler, type Scaler, scaled, UNSCALED } from './scaler.ts';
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
  const trials = fitEach('aggregator', FEATURES, rows).map(({ aggregator, devScores }) => ({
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
  const trials = fitEach('probability_aggregator', oddsFeatureNames(agents), rows).map((trial) => ({
    ...trial,
    loss: average(trial.devScores.map((score, row) => logLoss(score, rows.dev[row]?.up === true))),
  }));
  const best = trials.reduce((best, trial) => (trial.loss < best.loss ? trial : best));
  return {
    aggregator: { ...best.aggregator, threshold: best.meanProbability() },
    tuning: trials.map(({ aggregator, loss }) => ({ c: aggregator.c, log_loss: loss })),
  };
}

function fitEach(method: AggregatorMethod, features: readonly Input[], rows: TrainingRows): Trial[] {
  const known = rawColumns(method, features, rows.train);
  const scalers = features.map((feature, at) => ({
    feature,
    ...(isStandardised(feature) ? fitScaler(known[at] as Float64Array) : UNSCALED),
  }));
  const train = designOf(rows.train, known, scalers);
  const dev = designOf(rows.dev, rawColumns(method, features, rows.dev), scalers);

  return fitLogistic(train, C_GRID).map((weights, place) => {
    const c = C_GRID[place] as number;
    const terms = scalers.map((scaler, at) => ({ ...scaler, coefficient: weights[at + 1] as number }));
    return {
      aggregator: { c, intercept: weights[0] as number, terms },
      devScores: scoresOf(dev, weights),
      meanProbability: () => average(scoresOf(train, weights).map(sigmoid)),
    };
  });
}

/** An unknown input is NaN. */
function rawColumns(
  method: AggregatorMethod,
  features: readonly Input[],
  rows: TrainingRow[],
): Float64Array[] {
  const columns = features.map(() => new Float64Array(rows.length));
  rows.forEach(({ judgments }, row) => {
    const inputs = inputsOf(method, judgments);
    for (let at = 0; at < features.length; at++)
      (columns[at] as Float64Array)[row] = inputs[features[at] as Input] ?? Number.NaN;
  });
  return columns;
}

/** Scales the columns in place. */
function designOf(rows: TrainingRow[], columns: Float64Array[], scalers: Scaler[]): Design {
  for (const [at, column] of columns.entries()) {
    const scaler = scalers[at] as Scaler;
    for (let row = 0; row < column.length; row++) column[row] = scaled(column[row] as number, scaler);
  }
  return { columns: [new Float64Array(rows.length).fill(1), ...columns], up: rows.map((row) => row.up) };
}
