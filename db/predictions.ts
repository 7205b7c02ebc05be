import { eq } from 'drizzle-orm';
import type { Queries } from './database.ts';
import { aggregators, predictions } from './schema.ts';

export type NewPrediction = typeof predictions.$inferInsert;

export async function storePredictions(db: Queries, rows: NewPrediction[]): Promise<void> {
  await db.insert(predictions).values(rows).onConflictDoNothing();
}

/** Gives the new aggregator's id, or null when the same fit is already stored. */
export async function storeAggregator(
  tx: Queries,
  row: typeof aggregators.$inferInsert,
): Promise<number | null> {
  // Looked up first, so that a repeated run leaves no gap in the version numbers.
  const [known] = await tx
    .select({ id: aggregators.id })
    .from(aggregators)
    .where(eq(aggregators.key, row.key));
  if (known) return null;
  const [stored] = await tx
    .insert(aggregators)
    .values(row)
    .onConflictDoNothing()
    .returning({ id: aggregators.id });
  return stored?.id ?? null;
}
