import { eq, or, sql } from 'drizzle-orm';
import { type Queries, secondsFromNow } from './database.ts';
import { workers } from './schema.ts';
import { CLAIM_SECONDS } from './tasks.ts';

export async function announceWorker(
  db: Queries,
  id: string,
  lanes: { queue: string; outage: string | null }[],
): Promise<void> {
  const aliveUntil = secondsFromNow(CLAIM_SECONDS);
  await db
    .insert(workers)
    .values(lanes.map(({ queue, outage }) => ({ id, queue, outage, aliveUntil })))
    .onConflictDoUpdate({
      target: [workers.queue, workers.id],
      set: { aliveUntil, outage: sql`excluded.outage` },
    });
}

/** Also clears what killed workers left behind. */
export async function retireWorker(db: Queries, id: string): Promise<void> {
  await db.delete(workers).where(or(eq(workers.id, id), sql`${workers.aliveUntil} < now()`));
}
