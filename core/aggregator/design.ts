import { AGENTS } from '../judgment/judgment.ts';
import { AGGREGATORS, type Aggregator, type Input, inputsOf, thresholdOf } from './aggregator.ts';
import { FEATURES } from './features.ts';
import { scoresOf, sigmoid } from './logistic.ts';
import { oddsFeatureNames } from './odds-features.ts';
import { type Scaler, scaled } from './scaler.ts';
import type { Opinions } from './votes.ts';

type Judged = { judgments: Opinions };

const NAMES = { aggregator: FEATURES, probability_aggregator: oddsFeatureNames(AGENTS) };
const INPUTS: Input[] = AGGREGATORS.flatMap((method) => NAMES[method]);

/** An evaluation fits or scores each row some thirty times, and works out its inputs once. */
const known = new WeakMap<Opinions, number[]>();

/** A column for each feature. An unknown input is NaN. */
export function inputColumns(features: readonly Input[], rows: Judged[]): Float64Array[] {
  const places = features.map((feature) => INPUTS.indexOf(feature));
  const columns = features.map(() => new Float64Array(rows.length));
  for (let row = 0; row < rows.length; row++) {
    const inputs = allInputsOf((rows[row] as Judged).judgments);
    for (let at = 0; at < places.length; at++)
      (columns[at] as Float64Array)[row] = inputs[places[at] as number] as number;
  }
  return columns;
}

/** Scales the columns in place, and puts the intercept's before them. */
export function designOf(columns: Float64Array[], scalers: Scaler[]): Float64Array[] {
  for (const [at, column] of columns.entries()) {
    const { mean, scale } = scalers[at] as Scaler;
    const scaler = { mean, scale };
    for (let row = 0; row < column.length; row++) column[row] = scaled(column[row] as number, scaler);
  }
  return [new Float64Array(columns[0]?.length ?? 0).fill(1), ...columns];
}

/** What `predict` gives for each row, to the last bit. */
export function probabilitiesOf({ intercept, terms }: Aggregator, rows: Judged[]): Float64Array {
  const features = terms.map((term) => term.feature);
  const weights = [intercept, ...terms.map((term) => term.coefficient)];
  return scoresOf(designOf(inputColumns(features, rows), terms), weights).map(sigmoid);
}

/** Whether the aggregator says up, for each row. */
export function callsOf(aggregator: Aggregator, rows: Judged[]): boolean[] {
  const [probabilities, threshold] = [probabilitiesOf(aggregator, rows), thresholdOf(aggregator)];
  return rows.map((_, at) => (probabilities[at] as number) > threshold);
}

function allInputsOf(opinions: Opinions): number[] {
  let values = known.get(opinions);
  if (!values) {
    values = new Array<number>(INPUTS.length);
    let at = 0;
    for (const method of AGGREGATORS) {
      const inputs = inputsOf(method, opinions);
      for (const name of NAMES[method]) values[at++] = inputs[name] as number;
    }
    known.set(opinions, values);
  }
  return values;
}
