import { type Move, metricsOf } from '../evaluation/metrics.ts';
import { agentsOfRows } from '../evaluation/scored-row.ts';
import type { Agent } from '../judgment/judgment.ts';
import { unlessPapers } from '../panel/panel.ts';
import { type Aggregator, type AggregatorMethod, FEATURES } from './aggregator.ts';
import { callsOf, designOf, inputColumns } from './design.ts';
import { fitLogistic, logLoss, scoresOf, sigmoid } from './logistic.ts';
import { average, fitScaler, UNSCALED } from './scaler.ts';
import type { Opinions } from './votes.ts';

/** Ascending, because a tie goes to the smaller. */
const C_GRID = [0.001, 0.01, 0.1, 1, 10, 100];

export interface TrainingRow extends Move {
  judgments: Opinions;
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
 * greatest with the threshold at their mean; a search for the best cut would mostly fit noise.
 */
export function trainProbabilityAggregator(
  rows: TrainingRows,
  agents: readonly Agent[],
): Training<'log_loss'> {
  const candidates = fitEach('probability_aggregator', rows, agents).map((candidate) => ({
    ...candidate,
    loss: average(candidate.devScores.map((score, row) => logLoss(score, rows.dev[row]?.up === true))),
  }));
  const best = candidates.reduce((best, candidate) => (candidate.loss < best.loss ? candidate : best));
  return {
    aggregator: { ...best.aggregator, threshold: best.meanProbability() },
    tuning: candidates.map(({ aggregator, loss }) => ({ c: aggregator.c, log_loss: loss })),
  };
}

function fitEach(method: AggregatorMethod, rows: TrainingRows, agents: readonly Agent[]): Candidate[] {
  const { names, standardised } = FEATURES[method];
  const features = names(agents);
  const known = inputColumns(features, rows.train);
  const scalers = features.map((feature, at) => ({
    feature,
    ...(standardised.test(feature) ? fitScaler(known[at] as Float64Array) : UNSCALED),
  }));
  const [train, dev] = [designOf(known, scalers), designOf(inputColumns(features, rows.dev), scalers)];
  const up = rows.train.map((row) => row.up);

  return fitLogistic({ columns: train, up }, C_GRID).map((weights, place) => {
    const c = C_GRID[place] as number;
    const terms = scalers.map((scaler, at) => ({ ...scaler, coefficient: weights[at + 1] as number }));
    return {
      aggregator: { c, intercept: weights[0] as number, terms, ...unlessPapers(agents) },
      devScores: scoresOf(dev, weights),
      meanProbability: () => average(scoresOf(train, weights).map(sigmoid)),
    };
  });
}

/** Both aggregators, and the one that serves. */
export interface Fit {
  aggregator: Training<'balanced_accuracy'>;
  probability_aggregator: Training<'log_loss'>;
  chosen: Aggregator;
  devBalancedAccuracy: Record<AggregatorMethod, number>;
}

/** The better balanced accuracy on the development rows decides, and a tie goes to the paper's. */
export function fitAndChoose(rows: TrainingRows): Fit {
  const agents = agentsOfRows(rows.train);
  const [paper, odds] = [trainAggregator(rows, agents), trainProbabilityAggregator(rows, agents)];
  const scores = {
    aggregator: onDev(rows, callsOf(paper.aggregator, rows.dev)),
    probability_aggregator: onDev(rows, callsOf(odds.aggregator, rows.dev)),
  };
  return {
    aggregator: paper,
    probability_aggregator: odds,
    chosen: (scores.probability_aggregator > scores.aggregator ? odds : paper).aggregator,
    devBalancedAccuracy: scores,
  };
}

function onDev({ dev }: TrainingRows, calls: boolean[]): number {
  return metricsOf(dev, calls).balanced_accuracy ?? 0;
}
