import { predict } from '../../../core/aggregator/predict.ts';
import { hashOfValue } from '../../../core/hash.ts';
import { type Database, inTransaction } from '../../../db/database.ts';
import { storeAggregator } from '../../../db/results/aggregators.ts';
import { type NewPrediction, storePredictions } from '../../../db/results/predictions.ts';
import type { Run } from '../../../db/runs/runs.ts';
import type { RunResults } from '../results/study.ts';

// Postgres takes 65,535 parameters in a statement.
const ROWS_PER_INSERT = 5000;

/** Stores a fitted aggregator with its set-up, target and predictions. Gives its version, or null if there is no fit. */
export async function storeFit(
  db: Database,
  runs: [Run, ...Run[]],
  { facts, rows, study }: RunResults,
): Promise<number | null> {
  const { aggregator: model, samples, evaluation } = study;
  if (!model) return null;
  const [{ setup }, { target }, { split, periods, verdict }] = [runs[0], facts, evaluation];
  const record = {
    trainRows: split.train,
    testRows: split.test,
    through: (periods.test ?? periods.dev ?? periods.train)?.to ?? null,
    testBalancedAccuracy: verdict.balanced_accuracy,
  };
  const key = hashOfValue([setup, target, model, rows.map(({ disclosure }) => disclosure), samples, record]);
  return inTransaction(db, async (tx) => {
    const names = runs.map(({ name }) => name);
    const { version, isNew } = await storeAggregator(tx, { key, runs: names, setup, target, model, record });
    for (let start = 0; isNew && start < rows.length; start += ROWS_PER_INSERT) {
      const predictions = rows
        .slice(start, start + ROWS_PER_INSERT)
        .map(({ disclosure, judgments }, at): NewPrediction => {
          const sample = samples[start + at] as NewPrediction['sample'];
          return { ...predict(model, judgments), disclosure, setup, aggregator: version, sample };
        });
      await storePredictions(tx, predictions);
    }
    return version;
  });
}
