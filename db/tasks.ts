import { and, eq, type SQL, sql } from 'drizzle-orm';
import { array, type Queries, rowsOf, secondsFromNow } from './database.ts';
import { members, runs, tasks, workers } from './schema.ts';

export type Task = Pick<
  typeof tasks.$inferSelect,
  'id' | 'subject' | 'stage' | 'spec' | 'setup' | 'queue' | 'tries'
>;
export type NewTask = Omit<Task, 'id' | 'tries'> & { cohort: string | null };
export type QueuedTask = Pick<Task, 'id' | 'queue' | 'stage'>;

export const CLAIM_SECONDS = 15;

/** Joins a task `t` to the runs `run` that want it, through their members `m`. */
export const TASK_SERVES_RUN = sql`m.disclosure = t.subject and run.id = m.run and t.spec in (run.setup, run.finbert)`;

const OPEN = sql`
  t.state = 'ready' and t.not_before <= now()
  and exists (select from ${members} m, ${runs} run where ${TASK_SERVES_RUN} and run.attended_until > now())`;

// Only one agent of a cohort is enqueued, and its worker answers for the rest. A task stops waiting for
// an earlier one when that has no healthy worker, so one agent's outage never holds up the others.
const NOT_WAITING_FOR_COHORT = sql`not exists (
  select from ${tasks} earlier
  where earlier.subject = t.subject and earlier.spec = t.spec and earlier.cohort = t.cohort
    and earlier.id < t.id and earlier.state = 'ready' and earlier.tries = 0
    and earlier.queue in (select queue from ${workers} where alive_until > now() and outage is null))`;

/** Gives the ids of the tasks that did not exist yet. */
export async function openTasks(tx: Queries, rows: NewTask[]): Promise<number[]> {
  if (rows.length === 0) return [];
  const opened = await tx.insert(tasks).values(rows).onConflictDoNothing().returning({ id: tasks.id });
  return opened.map(({ id }) => id);
}

export async function closeTasks(tx: Queries, ids: number[]): Promise<void> {
  await tx.delete(tasks).where(withIds(ids));
}

export function dueInQueue(db: Queries, queue: string, limit: number): Promise<QueuedTask[]> {
  return due(db, sql`t.queue = ${queue}`, sql`limit ${limit}`);
}

/** The tasks just opened, and the agents of these subjects that were waiting for their cohort. */
export function dueAfterCommit(db: Queries, subjects: number[], opened: number[]): Promise<QueuedTask[]> {
  return due(
    db,
    sql`t.subject = any(${array(subjects, 'bigint')})
        and (t.id = any(${array(opened, 'bigint')}) or t.cohort is not null)`,
  );
}

function due(db: Queries, which: SQL, limit: SQL = sql``): Promise<QueuedTask[]> {
  return rowsOf<QueuedTask>(
    db,
    sql`select t.id::float8, t.queue, t.stage from ${tasks} t
        where ${which} and ${OPEN} and ${NOT_WAITING_FOR_COHORT} order by t.id ${limit}`,
  );
}

/**
 * Claims each task, with those of its cohort that are in `queues`. `job` is the id that led to the claim.
 * A task that is done, claimed or no longer wanted is left out, which makes a repeated job harmless.
 */
export function claimTasks(
  db: Queries,
  claim: { ids: number[]; queues: string[]; worker: string },
): Promise<(Task & { job: number })[]> {
  return rowsOf(
    db,
    sql`
      with free as (
        select t.id, asked.id as job
        from ${tasks} asked join ${tasks} t
          on t.subject = asked.subject and t.spec = asked.spec and (t.id = asked.id or t.cohort = asked.cohort)
        where asked.id = any(${array(claim.ids, 'bigint')}) and t.queue = any(${array(claim.queues, 'text')})
          and ${OPEN}
        for update of t skip locked
      ), claimed as (
        update ${tasks} t set claimed_by = ${claim.worker}, not_before = ${secondsFromNow(CLAIM_SECONDS)}
        from free where t.id = free.id
        returning t.id::float8, free.job::float8, t.subject::float8, t.stage, t.spec, t.setup, t.queue, t.tries
      )
      select * from claimed order by id`,
  );
}

export async function renewClaims(db: Queries, worker: string, ids: number[]): Promise<void> {
  await db.execute(sql`
    update ${tasks} set not_before = ${secondsFromNow(CLAIM_SECONDS)}
    where id in (select id from ${tasks} where ${withIds(ids)} and claimed_by = ${worker} for update skip locked)`);
}

export interface Release {
  state: 'ready' | 'failed';
  tries: number;
  waitSeconds: number;
  error: string | null;
}

export async function releaseTask(db: Queries, worker: string, id: number, release: Release): Promise<void> {
  const { waitSeconds, ...outcome } = release;
  await db
    .update(tasks)
    .set({ ...outcome, claimedBy: null, notBefore: secondsFromNow(waitSeconds) })
    .where(and(eq(tasks.id, id), eq(tasks.claimedBy, worker)));
}

export async function retryFailedTasks(db: Queries, run: number): Promise<void> {
  await db.execute(sql`
    update ${tasks} t set state = 'ready', tries = 0, not_before = now(), error = null
    from ${members} m, ${runs} run where t.state = 'failed' and run.id = ${run} and ${TASK_SERVES_RUN}`);
}

function withIds(ids: number[]): SQL {
  return sql`id = any(${array(ids, 'bigint')})`;
}
