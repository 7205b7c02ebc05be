import { predict } from '../../core/aggregator/predict.ts';
import { evaluate, type Study } from '../../core/evaluation/evaluate.ts';
import { hashOfValue } from '../../core/hash.ts';
import type { Target } from '../../core/market/target.ts';
import { type Database, inTransaction } from '../../db/database.ts';
import { type NewPrediction, storeAggregator, storePredictions } from '../../db/predictions.ts';
import type { Run } from '../../db/runs.ts';
import type { GatheredRows } from './gather-rows.ts';

// Postgres takes 65,535 parameters in a statement.
const ROWS_PER_INSERT = 5000;

/** Fits and evaluates on the run's own rows. The aggregator is stored with its set-up, target and predictions. */
export async function train(
  db: Database,
  run: Run,
  target: Target,
  rows: GatheredRows['scored'],
): Promise<Study> {
  const study = evaluate(rows);
  const { aggregator: model, samples } = study;
  if (!model) return study;
  await inTransaction(db, async (tx) => {
    const key = hashOfValue([run.setup, target, model, rows.map(({ disclosure }) => disclosure), samples]);
    const aggregator = await storeAggregator(tx, { key, run: run.id, setup: run.setup, target, model });
    if (aggregator === null) return;
    const predictions = rows.map(({ disclosure, judgments }, index): NewPrediction => {
      const sample = samples[index] as NewPrediction['sample'];
      return { ...predict(model, judgments), disclosure, setup: run.setup, aggregator, sample };
    });
    for (let start = 0; start < predictions.length; start += ROWS_PER_INSERT) {
      await storePredictions(tx, predictions.slice(start, start + ROWS_PER_INSERT));
    }
  });
  return study;
}
