import { hostname } from 'node:os';
import { inArray, or, sql } from 'drizzle-orm';
import type { ModelOffer } from '../../core/setup.ts';
import { type Queries, rowsOf, secondsFromNow } from '../database.ts';
import { tasks, workers } from '../schema/queues.ts';
import { CLAIM_SECONDS } from './tasks.ts';

/** One process's hold on one queue. */
export type LiveWorker = Omit<typeof workers.$inferSelect, 'aliveUntil'>;

/** In place of a queue's name while a worker waits for its models, without which it knows no queue. */
export const STARTING = 'starting';
/** Such a worker's outage, until it has a worse one. */
export const LOADING = 'models that are still loading.';

/** A role such as `agent` covers each of its names, such as `agent:risk`. */
export function covers(role: string, name: string): boolean {
  return name === role || name.startsWith(`${role}:`);
}

/** The models that these workers serve in a role. */
export function offersOf(live: LiveWorker[], role: string): ModelOffer[] {
  return live.flatMap(({ stage, offer }) => (covers(role, stage) && offer) || []);
}

export function thisHost(): string {
  return `${hostname()}:${process.pid}`;
}

export async function announceWorker(db: Queries, rows: LiveWorker[]): Promise<void> {
  const aliveUntil = secondsFromNow(CLAIM_SECONDS);
  await db
    .insert(workers)
    .values(rows.map((row) => ({ ...row, aliveUntil })))
    .onConflictDoUpdate({
      target: [workers.queue, workers.id],
      set: { aliveUntil, outage: sql`excluded.outage`, rate: sql`excluded.rate` },
    });
}

export function listLiveWorkers(db: Queries, { orStarting = false } = {}): Promise<LiveWorker[]> {
  return db
    .select()
    .from(workers)
    .where(sql`${workers.aliveUntil} > now() and (${orStarting} or ${workers.queue} <> ${STARTING})`)
    .orderBy(workers.host, workers.queue);
}

/** What a worker of this stage waits on before it can start, if one does. */
export async function whyStarting(db: Queries, stage: string): Promise<string | null> {
  const all = await listLiveWorkers(db, { orStarting: true });
  return all.find((worker) => worker.queue === STARTING && covers(worker.stage, stage))?.outage ?? null;
}

/** Also clears what killed workers left behind. */
export async function retireWorker(db: Queries, ...ids: string[]): Promise<void> {
  await db.delete(workers).where(or(inArray(workers.id, ids), sql`${workers.aliveUntil} < now()`));
}

/** Every queue that has a task or a worker. It hops through the index from name to name, and reads no task. */
export async function listQueueNames(db: Queries): Promise<string[]> {
  const rows = await rowsOf<{ queue: string }>(
    db,
    sql`
      with recursive hop(queue) as (
        select min(queue) from ${tasks}
        union all
        select (select min(queue) from ${tasks} where queue > hop.queue) from hop where queue is not null
      )
      select queue from hop where queue is not null union select queue from ${workers} where queue <> ${STARTING}
      order by 1`,
  );
  return rows.map(({ queue }) => queue);
}

/** Includes the tasks of paused and cancelled runs. */
export function countTasks(
  db: Queries,
): Promise<{ queue: string; state: 'ready' | 'failed'; count: number }[]> {
  return rowsOf(db, sql`select queue, state, count(*)::int from ${tasks} group by queue, state`);
}
