import { predict } from '../../../core/aggregator/predict.ts';
import type { Study } from '../../../core/evaluation/evaluate.ts';
import { hashOfValue } from '../../../core/hash.ts';
import type { RunFacts } from '../../../core/report/run-facts.ts';
import { type Database, inTransaction } from '../../../db/database.ts';
import { type StoredAggregator, storeAggregator } from '../../../db/results/aggregators.ts';
import { type NewPrediction, storePredictions } from '../../../db/results/predictions.ts';
import type { RunRow } from '../../../db/results/run-rows.ts';
import type { Run } from '../../../db/runs/runs.ts';

const ROWS_PER_INSERT = 5000;

export interface Fitted {
  facts: RunFacts;
  rows: RunRow[];
  /** The fit to these rows as they are now. */
  fitted: Study;
}

/** The fit as the record would keep it. Null if there is none. */
export function aggregatorOf(
  runs: [Run, ...Run[]],
  { facts, rows, fitted }: Fitted,
): Omit<StoredAggregator, 'id' | 'createdAt'> | null {
  const { aggregator: model, samples, evaluation } = fitted;
  if (!model) return null;
  const [{ setup }, { target }, { split, periods, verdict }] = [runs[0], facts, evaluation];
  const record = {
    trainRows: split.train,
    testRows: split.test,
    through: (periods.test ?? periods.dev ?? periods.train)?.to ?? null,
    testBalancedAccuracy: verdict.balanced_accuracy,
  };
  const key = hashOfValue([setup, target, model, rows.map(({ disclosure }) => disclosure), samples, record]);
  return { key, runs: runs.map(({ name }) => name), setup, target, model, record };
}

/** Stores the fit with its predictions, and changes no run. Gives its version, or null if there is no fit. */
export async function storeFit(db: Database, runs: [Run, ...Run[]], results: Fitted): Promise<number | null> {
  const fit = aggregatorOf(runs, results);
  if (!fit) return null;
  const { rows, fitted } = results;
  return inTransaction(db, async (tx) => {
    const { version } = await storeAggregator(tx, fit);
    // For a known fit too, since `retry` takes back the predictions of the rows that it asks about again.
    for (let start = 0; start < rows.length; start += ROWS_PER_INSERT) {
      const predictions = rows
        .slice(start, start + ROWS_PER_INSERT)
        .map(({ disclosure, judgments }, at): NewPrediction => {
          const sample = fitted.samples[start + at] as NewPrediction['sample'];
          return {
            ...predict(fit.model, judgments),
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
