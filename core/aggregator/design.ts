import { agentsOfRows } from '../evaluation/scored-row.ts';
import type { Agent } from '../judgment/judgment.ts';
import { weightedSums } from '../vectors.ts';
import { type Aggregator, type Extras, extraOf, FEATURES, opinionsOf, thresholdOf } from './aggregator.ts';
import { sigmoid } from './logistic.ts';
import { type Scaler, scaled } from './scaler.ts';
import type { Opinions } from './votes.ts';

type Judged = { judgments: Opinions; extras?: Extras | undefined };

/** An evaluation fits or scores each row some thirty times, in a few sets of rows. It keeps the inputs of both. */
const known = new WeakMap<Opinions, number[]>();
const knownParts = new WeakMap<Judged[], number[][]>();

/** A column for each feature. Those that are `extras` come last. An unknown input is NaN. */
export function featureColumns(features: string[], extras: string[], rows: Judged[]): Float64Array[] {
  const ofPanel = panelColumns(features.slice(0, features.length - extras.length), rows);
  return ofPanel.concat(extras.map((name) => Float64Array.from(rows, (row) => extraOf(row.extras, name))));
}

function panelColumns(features: string[], rows: Judged[]): Float64Array[] {
  const agents = agentsOfRows(rows);
  const names = FEATURES.aggregator.names(agents).concat(FEATURES.probability_aggregator.names(agents));
  const places = features.map((feature) => names.indexOf(feature));
  const columns = features.map(() => new Float64Array(rows.length));
  const part = knownParts.get(rows) ?? rows.map((row) => allInputsOf(agents, row.judgments));
  knownParts.set(rows, part);
  for (let row = 0; row < rows.length; row++) {
    const inputs = part[row] as number[];
    for (let at = 0; at < places.length; at++)
      (columns[at] as Float64Array)[row] = inputs[places[at] as number] as number;
  }
  return columns;
}

/** Scales the columns in place, and puts the intercept's before them. */
export function designOf(columns: Float64Array[], scalers: Scaler[], rows: number): Float64Array[] {
  for (const [at, column] of columns.entries()) {
    const { mean, scale } = scalers[at] as Scaler;
    const scaler = { mean, scale };
    for (let row = 0; row < column.length; row++) column[row] = scaled(column[row] as number, scaler);
  }
  return [new Float64Array(rows).fill(1), ...columns];
}

/** What `predict` gives for each row of the panel that was fitted, to the last bit. */
export function probabilitiesOf({ intercept, terms, extras = [] }: Aggregator, rows: Judged[]): Float64Array {
  const features = terms.map((term) => term.feature);
  const weights = [intercept, ...terms.map((term) => term.coefficient)];
  return weightedSums(designOf(featureColumns(features, extras, rows), terms, rows.length), weights).map(
    sigmoid,
  );
}

/** Whether the aggregator says up, for each row. */
export function callsOf(aggregator: Aggregator, rows: Judged[]): boolean[] {
  const [probabilities, threshold] = [probabilitiesOf(aggregator, rows), thresholdOf(aggregator)];
  return rows.map((_, at) => (probabilities[at] as number) > threshold);
}

function allInputsOf(agents: readonly Agent[], judgments: Opinions): number[] {
  let values = known.get(judgments);
  if (!values) {
    const opinions = opinionsOf(agents, judgments);
    values = FEATURES.aggregator.values(opinions).concat(FEATURES.probability_aggregator.values(opinions));
    known.set(judgments, values);
  }
  return values;
}
