import type { Extras } from '../../../core/aggregator/aggregator.ts';
import { predict } from '../../../core/aggregator/predict.ts';
import { refitted } from '../../../core/aggregator/train.ts';
import type { Study } from '../../../core/evaluation/evaluate.ts';
import { hashOfValue } from '../../../core/hash.ts';
import { rosterOf } from '../../../core/panel/roster.ts';
import { TONE_COLUMNS } from '../../../core/report/columns.ts';
import { ownNamer } from '../../../core/report/own-columns.ts';
import type { RunFacts } from '../../../core/report/run-facts.ts';
import { type Database, inTransaction, type Queries } from '../../../db/database.ts';
import { type Sources, type StoredAggregator, storeAggregator } from '../../../db/results/aggregators.ts';
import { type Analysis, storeAnalysis } from '../../../db/results/analyses.ts';
import { type NewPrediction, storePredictions } from '../../../db/results/predictions.ts';
import type { RunRow } from '../../../db/results/run-rows.ts';
import type { Run } from '../../../db/runs/runs.ts';

const ROWS_PER_INSERT = 5000;

export interface Fitted {
  facts: RunFacts;
  rows: RunRow[];
  /** The fit to these rows as they are now. */
  fitted: Study;
  analysis: Analysis;
  /** Each row's extras, as that fit read them. */
  extras: (Extras | undefined)[];
  allRows?: true;
}

/** For service: the aggregator that was chosen and tested, fitted again with the latest rows too. */
export function onAllRows(results: Fitted): Fitted {
  const { rows, fitted, extras } = results;
  if (!fitted.aggregator) return results;
  const samples = fitted.samples.map((sample) => (sample === 'later' ? sample : 'train'));
  const training = rows.flatMap(({ judgments, return: value }, at) =>
    samples[at] === 'train' ? { judgments, extras: extras[at], up: (value as number) > 0 } : [],
  );
  const aggregator = refitted(fitted.aggregator, training);
  return { ...results, fitted: { ...fitted, aggregator, samples }, allRows: true };
}

/** The fit as the record would keep it. Null if there is none. */
export function aggregatorOf(
  runs: [Run, ...Run[]],
  { facts, rows, fitted, allRows }: Fitted,
): Omit<StoredAggregator, 'id' | 'createdAt'> | null {
  const { aggregator: model, samples, evaluation } = fitted;
  if (!model) return null;
  const [{ setup }, { target }, { split, periods, verdict }] = [runs[0], facts, evaluation];
  const record = {
    trainRows: samples.filter((sample) => sample === 'train').length,
    testRows: split.test,
    through: (periods.test ?? periods.dev ?? periods.train)?.to ?? null,
    testBalancedAccuracy: verdict.balanced_accuracy,
  };
  const key = hashOfValue([setup, target, model, rows.map(({ disclosure }) => disclosure), samples, record]);
  // These follow from the rest, and are no part of the key, so that a fit stored without them is still known.
  const derived = {
    fittedThrough: allRows ? record.through : (periods.train?.to ?? null),
    testInterval: verdict.interval,
    outcome: verdict.outcome,
    allRows,
  };
  return { key, runs: runs.map(({ name }) => name), setup, target, model, record: { ...record, ...derived } };
}

/** Stores the fit with its predictions, and changes no run. Gives its version, or null if there is no fit. */
export async function storeFit(db: Database, runs: [Run, ...Run[]], results: Fitted): Promise<number | null> {
  const fit = aggregatorOf(runs, results);
  if (!fit) return null;
  const { rows, fitted, extras } = results;
  return inTransaction(db, async (tx) => {
    const sources = fit.model.extras && (await storeSources(tx, runs[0], results, fit.model.extras));
    const record = { ...fit.record, sources };
    const { version } = await storeAggregator(tx, { ...fit, record });
    // For a known fit too, since `retry` takes back the predictions of the rows that it asks about again.
    for (let start = 0; start < rows.length; start += ROWS_PER_INSERT) {
      const predictions = rows
        .slice(start, start + ROWS_PER_INSERT)
        .map(({ disclosure, judgments }, at): NewPrediction => {
          const sample = fitted.samples[start + at] as NewPrediction['sample'];
          return {
            ...predict(fit.model, judgments, extras[start + at]),
            disclosure,
            setup: fit.setup,
            aggregator: version,
            sample,
          };
        });
      await storePredictions(tx, predictions);
    }
    return version;
  });
}

/** Only what the fit reads, so that a live round waits for nothing else. */
async function storeSources(
  db: Queries,
  run: Run,
  { analysis, facts }: Fitted,
  read: string[],
): Promise<Sources> {
  const { dictionary, features = [] } = analysis;
  const readsTone = (reader: string): boolean =>
    TONE_COLUMNS.some(([name]) => name.startsWith(reader) && read.includes(name));
  const nameOf = ownNamer(rosterOf(facts.setup));
  return {
    dictionary: readsTone('dictionary') ? await storeAnalysis(db, { dictionary }) : null,
    finbert: readsTone('finbert') ? run.finbert : null,
    features: features.filter((header) => read.includes(nameOf(header))),
  };
}
