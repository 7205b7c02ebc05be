import { z } from 'zod';
import { TARGETS } from '../../../core/market/target.ts';
import type { Queries } from '../../../db/database.ts';
import { findPromoted, listAggregators, loadSourcesOf } from '../../../db/results/aggregators.ts';
import { loadProgress, type RunProgress } from '../../../db/runs/run-progress.ts';
import type { Run } from '../../../db/runs/runs.ts';
import { Specs } from '../../../db/runs/setups.ts';
import { ROLES_OF_A_PREDICTION } from '../../../workers/pipeline.ts';
import type { LiveSetup } from './live-setup.ts';

/** Users read this as JSON. */
export const AggregatorVersion = z.object({
  version: z.int(),
  promoted: z.boolean(),
  target: z.enum(TARGETS),
  runs: z.array(z.string()),
  created_at: z.string(),
  train_rows: z.int(),
  test_rows: z.int(),
  returns_through: z.string().nullable(),
  test_balanced_accuracy: z.number().nullable(),
});
export type AggregatorVersion = z.output<typeof AggregatorVersion>;

/** Newest first. */
export async function aggregatorVersions(db: Queries): Promise<AggregatorVersion[]> {
  const promoted = await findPromoted(db);
  return (await listAggregators(db)).map(({ id, target, runs, createdAt, record }) => ({
    version: id,
    promoted: id === promoted?.id,
    target,
    runs,
    created_at: createdAt.toISOString(),
    train_rows: record.trainRows,
    test_rows: record.testRows,
    returns_through: record.through,
    test_balanced_accuracy: record.testBalancedAccuracy,
  }));
}

/** An aggregator that reads FinBERT's tone needs the very FinBERT of its fit, whether or not a worker serves it yet. */
export async function withNeededFinbert(db: Queries, live: LiveSetup): Promise<LiveSetup> {
  const { finbert } = await loadSourcesOf(db, live.aggregator);
  if (!finbert) return live;
  return {
    ...live,
    frozen: { ...live.frozen, finbert: await new Specs().finbert(db, finbert), whyNoFinbert: null },
  };
}

/** A row of such a live run is not scored until it has its tone. */
export async function liveProgressOf(db: Queries, run: Run): Promise<RunProgress> {
  const { finbert } = await loadSourcesOf(db, run.aggregator);
  return loadProgress(db, run, [...ROLES_OF_A_PREDICTION, ...(finbert ? ['finbert'] : [])]);
}
