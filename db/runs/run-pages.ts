import { and, desc, inArray, lt } from 'drizzle-orm';
import type { RunKind } from '../../core/run.ts';
import type { Queries } from '../database.ts';
import { runs } from '../schema/record.ts';
import type { Run } from './runs.ts';

/** Newest first. `before` is a run's id. */
export function pageOfRuns(
  db: Queries,
  { kinds, before, limit }: { kinds?: RunKind[]; before?: number; limit: number },
): Promise<Run[]> {
  return db
    .select()
    .from(runs)
    .where(and(kinds && inArray(runs.kind, kinds), before === undefined ? undefined : lt(runs.id, before)))
    .orderBy(desc(runs.id))
    .limit(limit);
}
