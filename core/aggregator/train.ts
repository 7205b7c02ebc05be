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
import { type Design, fitLogistic, scoresOf, sigmoid, totalLogLoss } from './logistic.ts';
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

type Column = Scaler & { feature: Input };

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
  const up = rows.dev.map((row) => row.up);
  const trials = fitEach('probability_aggregator', oddsFeatureNames(agents), rows).map((trial) => ({
    ...trial,
    loss: totalLogLoss(trial.devScores, up) / up.length,
  }));
  const best = trials.reduce((best, trial) => (trial.loss < best.loss ? trial : best));
  return {
    aggregator: { ...best.aggregator, threshold: best.meanProbability() },
    tuning: trials.map(({ aggregator, loss }) => ({ c: aggregator.c, log_loss: loss })),
  };
}

function fitEach(method: AggregatorMethod, features: readonly Input[], rows: TrainingRows): Trial[] {
  const train = rawDesign(method, features, rows.train);
  const dev = rawDesign(method, features, rows.dev);
  const columns = features.map((feature, at) => ({
    feature,
    ...(isStandardised(feature) ? fitScaler(knownValues(train, at + 1)) : UNSCALED),
  }));
  for (const design of [train, dev]) scale(design, columns);

  let previous: number[] | undefined;
  return C_GRID.map((c) => {
    const weights = fitLogistic(train, c, previous);
    previous = weights;
    const terms = columns.map((column, at) => ({ ...column, coefficient: weights[at + 1] as number }));
    return {
      aggregator: { c, intercept: weights[0] as number, terms },
      devScores: scoresOf(dev, weights),
      meanProbability: () => average(Array.from(scoresOf(train, weights), sigmoid)),
    };
  });
}

/** An unknown input is NaN until `scale` has been through. */
function rawDesign(method: AggregatorMethod, features: readonly Input[], rows: TrainingRow[]): Design {
  const inputs = new Float64Array(rows.length * (features.length + 1));
  let at = 0;
  for (const { judgments } of rows) {
    const values = inputsOf(method, judgments);
    inputs[at++] = 1;
    for (const feature of features) inputs[at++] = values[feature] ?? Number.NaN;
  }
  return { width: features.length + 1, inputs, up: rows.map((row) => row.up) };
}

function knownValues({ width, inputs }: Design, column: number): number[] {
  const values: number[] = [];
  for (let at = column; at < inputs.length; at += width)
    if (!Number.isNaN(inputs[at])) values.push(inputs[at] as number);
  return values;
}

function scale({ width, inputs }: Design, columns: Column[]): void {
  for (const [place, column] of columns.entries()) {
    for (let at = place + 1; at < inputs.length; at += width)
      inputs[at] = scaled(Number.isNaN(inputs[at]) ? null : (inputs[at] as number), column);
  }
}
