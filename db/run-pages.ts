import { and, desc, eq, lt } from 'drizzle-orm';
import type { RunKind } from '../core/run.ts';
import type { Queries } from './database.ts';
import type { Run } from './runs.ts';
import { runs } from './schema/record.ts';

/** Newest first. `before` is a run's id. */
export function pageOfRuns(
  db: Queries,
  { kind, before, limit }: { kind?: RunKind; before?: number; limit: number },
): Promise<Run[]> {
  return db
    .select()
    .from(runs)
    .where(and(kind && eq(runs.kind, kind), before === undefined ? undefined : lt(runs.id, before)))
    .orderBy(desc(runs.id))
    .limit(limit);
}
