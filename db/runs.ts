import { and, desc, eq, sql } from 'drizzle-orm';
import { hashOfValue } from '../core/hash.ts';
import { type Queries, secondsFromNow } from './database.ts';
import { runs } from './schema.ts';

export type Run = typeof runs.$inferSelect;

export const ATTENDANCE_SECONDS = 15;

/** Creates the run, or resumes the one with the same inputs, set-up and FinBERT. */
export async function openRun(
  db: Queries,
  { inputs, ...run }: Pick<Run, 'request' | 'setup' | 'finbert'> & { inputs: string },
): Promise<Run> {
  const key = hashOfValue([inputs, run.setup, run.finbert]);
  const attendedUntil = secondsFromNow(ATTENDANCE_SECONDS);
  const [row] = await db
    .insert(runs)
    .values({ ...run, key, attendedUntil })
    .onConflictDoUpdate({ target: runs.key, set: { attendedUntil, request: run.request } })
    .returning();
  return row as Run;
}

export async function findImportedRun(db: Queries, request: string): Promise<Run | undefined> {
  const [row] = await db
    .select()
    .from(runs)
    .where(and(eq(runs.request, request), runs.imported))
    .orderBy(desc(runs.attendedUntil))
    .limit(1);
  return row;
}

/** With 0 seconds, workers stop taking the run's tasks at once. */
export async function attendRun(db: Queries, id: number, seconds: number): Promise<void> {
  await db
    .update(runs)
    .set({ attendedUntil: secondsFromNow(seconds) })
    .where(eq(runs.id, id));
}

/** Two commands may import the same run at once. They take turns by batch. */
export async function lockRun(tx: Queries, id: number): Promise<void> {
  await tx.execute(sql`select pg_advisory_xact_lock(hashtext('tribunal run'), ${id})`);
}

export async function markImported(db: Queries, id: number): Promise<void> {
  await db.update(runs).set({ imported: true }).where(eq(runs.id, id));
}
