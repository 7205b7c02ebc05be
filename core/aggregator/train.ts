import { recordOf } from '../collections.ts';
import { InputError } from '../errors.ts';
import { type Move, metricsOf } from '../evaluation/metrics.ts';
import { agentsOfRows } from '../evaluation/scored-row.ts';
import type { Agent } from '../judgment/judgment.ts';
import { unlessPapers } from '../panel/panel.ts';
import { average, weightedSums } from '../vectors.ts';
import {
  type Aggregator,
  type AggregatorMethod,
  type Extras,
  extraOf,
  FEATURES,
  methodOf,
} from './aggregator.ts';
import { callsOf, designOf, featureColumns } from './design.ts';
import { fitLogistic, logLoss, sigmoid } from './logistic.ts';
import { fitScaler, UNSCALED } from './scaler.ts';
import type { Opinions } from './votes.ts';

/** Ascending, because a tie goes to the smaller. */
const C_GRID = [0.001, 0.01, 0.1, 1, 10, 100];

export interface TrainingRow extends Move {
  judgments: Opinions;
  extras?: Extras | undefined;
}

/** Each must hold both classes. Only `train` is fitted; `dev` picks C, with no refit. */
export type TrainingRows = Record<'train' | 'dev', TrainingRow[]>;

export interface Training<Figure extends string> {
  aggregator: Aggregator;
  /** How each C did on the development rows. */
  tuning: ({ c: number } & Record<Figure, number>)[];
}

interface Candidate {
  aggregator: Aggregator;
  devScores: Float64Array;
  meanProbability: () => number;
}

/** The paper's aggregator. */
function trainAggregator(rows: TrainingRows, agents: readonly Agent[]): Training<'balanced_accuracy'> {
  const candidates = fitEach('aggregator', rows, agents).map(({ aggregator, devScores }) => {
    const calls = rows.dev.map((_, at) => sigmoid(devScores[at] as number) > 0.5);
    return { aggregator, score: onDev(rows, calls) };
  });
  const best = candidates.reduce((best, candidate) => (candidate.score > best.score ? candidate : best));
  return {
    aggregator: best.aggregator,
    tuning: candidates.map(({ aggregator, score }) => ({ c: aggregator.c, balanced_accuracy: score })),
  };
}

/**
 * C goes by log loss, which keeps the probabilities calibrated. For such probabilities, balanced accuracy is
 * greatest with the threshold at their mean; a search for the best cut would mostly fit noise. With `extras`, this
 * gives the combined aggregator.
 */
export function trainProbabilityAggregator(
  rows: TrainingRows,
  agents: readonly Agent[],
  extras: string[] = [],
): Training<'log_loss'> {
  const candidates = fitEach('probability_aggregator', rows, agents, extras).map((candidate) => ({
    ...candidate,
    loss: average(candidate.devScores.map((score, row) => logLoss(score, rows.dev[row]?.up === true))),
  }));
  const best = candidates.reduce((best, candidate) => (candidate.loss < best.loss ? candidate : best));
  return {
    aggregator: {
      ...best.aggregator,
      threshold: best.meanProbability(),
      ...(extras.length > 0 && { extras }),
    },
    tuning: candidates.map(({ aggregator, loss }) => ({ c: aggregator.c, log_loss: loss })),
  };
}

function fitEach(
  method: AggregatorMethod,
  rows: TrainingRows,
  agents: readonly Agent[],
  extras: string[] = [],
): Candidate[] {
  const { names, standardised } = FEATURES[method];
  const features = names(agents).concat(extras);
  const known = featureColumns(features, extras, rows.train);
  const scalers = features.map((feature, at) => ({
    feature,
    ...(standardised.test(feature) || extras.includes(feature)
      ? fitScaler(known[at] as Float64Array)
      : UNSCALED),
  }));
  const train = designOf(known, scalers, rows.train.length);
  const dev = designOf(featureColumns(features, extras, rows.dev), scalers, rows.dev.length);
  const up = rows.train.map((row) => row.up);

  return fitLogistic({ columns: train, up }, C_GRID).map((weights, place) => {
    const c = C_GRID[place] as number;
    const terms = scalers.map((scaler, at) => ({ ...scaler, coefficient: weights[at + 1] as number }));
    return {
      aggregator: { c, intercept: weights[0] as number, terms, ...unlessPapers(agents) },
      devScores: weightedSums(dev, weights),
      meanProbability: () => average(weightedSums(train, weights).map(sigmoid)),
    };
  });
}

/** The probability aggregator with each extra that varies in the training rows. Null if none does. */
export function trainCombinedAggregator(
  rows: TrainingRows,
  agents: readonly Agent[],
): Training<'log_loss'> | null {
  const names = new Set<string>();
  for (const { extras = {} } of rows.train) for (const name of Object.keys(extras)) names.add(name);
  const varying = [...names].sort().filter((name) => {
    const known = rows.train.map((row) => extraOf(row.extras, name)).filter(Number.isFinite);
    return known.some((value) => value !== known[0]);
  });
  // Coefficients and contributions go by name.
  const taken = ['baseline', ...agents, ...FEATURES.combined_aggregator.names(agents)];
  const clash = varying.find((name) => taken.includes(name));
  if (clash) {
    throw new InputError(
      `The feature "${clash}" has a name that the aggregator already uses; rename its column.`,
    );
  }
  return varying.length > 0 ? trainProbabilityAggregator(rows, agents, varying) : null;
}

/** The same kind of aggregator, with the same inputs and C, fitted to other rows. */
export function refitted(earlier: Aggregator, rows: TrainingRow[]): Aggregator {
  const { c, extras, threshold } = earlier;
  const candidates = fitEach(methodOf(earlier), { train: rows, dev: rows }, agentsOfRows(rows), extras);
  const { aggregator, meanProbability } = candidates[C_GRID.indexOf(c)] as Candidate;
  return { ...earlier, ...aggregator, ...(threshold !== undefined && { threshold: meanProbability() }) };
}

/** The aggregators, and the one that serves. */
export interface Fit {
  aggregator: Training<'balanced_accuracy'>;
  probability_aggregator: Training<'log_loss'>;
  combined_aggregator: Training<'log_loss'> | null;
  /** In the order of `AGGREGATORS`. */
  candidates: Aggregator[];
  chosen: Aggregator;
  devBalancedAccuracy: Partial<Record<AggregatorMethod, number>>;
}

/** The best balanced accuracy on the development rows decides, and a tie goes to the earlier. */
export function fitAndChoose(rows: TrainingRows): Fit {
  const agents = agentsOfRows(rows.train);
  const trained = {
    aggregator: trainAggregator(rows, agents),
    probability_aggregator: trainProbabilityAggregator(rows, agents),
    combined_aggregator: trainCombinedAggregator(rows, agents),
  };
  const candidates = Object.values(trained).flatMap((training) => training?.aggregator ?? []);
  const scores = candidates.map((candidate) => onDev(rows, callsOf(candidate, rows.dev)));
  return {
    ...trained,
    candidates,
    chosen: candidates[scores.indexOf(Math.max(...scores))] as Aggregator,
    devBalancedAccuracy: recordOf(candidates.map(methodOf), (_, at) => scores[at]),
  };
}

function onDev({ dev }: TrainingRows, calls: boolean[]): number {
  return metricsOf(dev, calls).balanced_accuracy ?? 0;
}
