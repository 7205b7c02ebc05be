import { eq, or, sql } from 'drizzle-orm';
import { type Queries, secondsFromNow } from './database.ts';
import { workers } from './schema/queues.ts';
import { CLAIM_SECONDS } from './tasks.ts';

/** One process's hold on one queue. */
export type LiveWorker = Omit<typeof workers.$inferSelect, 'aliveUntil'>;

export async function announceWorker(db: Queries, lanes: LiveWorker[]): Promise<void> {
  const aliveUntil = secondsFromNow(CLAIM_SECONDS);
  await db
    .insert(workers)
    .values(lanes.map((lane) => ({ ...lane, aliveUntil })))
    .onConflictDoUpdate({
      target: [workers.queue, workers.id],
      set: { aliveUntil, outage: sql`excluded.outage`, rate: sql`excluded.rate` },
    });
}

export function listLiveWorkers(db: Queries): Promise<LiveWorker[]> {
  return db
    .select()
    .from(workers)
    .where(sql`${workers.aliveUntil} > now()`)
    .orderBy(workers.host, workers.queue);
}

/** Also clears what killed workers left behind. */
export async function retireWorker(db: Queries, id: string): Promise<void> {
  await db.delete(workers).where(or(eq(workers.id, id), sql`${workers.aliveUntil} < now()`));
}
