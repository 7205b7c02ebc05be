import type { Target } from '../../../core/market/target.ts';
import type { Queries } from '../../../db/database.ts';
import { findPromoted, listAggregators } from '../../../db/results/aggregators.ts';

/** Users read this as JSON. */
export interface AggregatorVersion {
  version: number;
  promoted: boolean;
  target: Target;
  runs: string[];
  created_at: string;
  train_rows: number;
  test_rows: number;
  returns_through: string | null;
  test_balanced_accuracy: number | null;
}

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
