import { z } from 'zod';
import type { Queries } from '../../../db/database.ts';
import { findPromoted, listAggregators } from '../../../db/results/aggregators.ts';
import { TargetName } from '../../../workers/price-files/price-settings.ts';

/** Users read this as JSON. */
export const AggregatorVersion = z.object({
  version: z.int(),
  promoted: z.boolean(),
  target: TargetName,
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
