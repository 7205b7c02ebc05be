import { and, eq, type SQL, sql } from 'drizzle-orm';
import { array, type Queries, rowsOf, secondsFromNow } from '../database.ts';
import { RUN_IS_ACTIVE, type Run } from '../runs/runs.ts';
import { tasks, workers } from '../schema/queues.ts';
import { members, runs } from '../schema/record.ts';
import { runPayments } from '../schema/spending.ts';

/*
 * A task is a row here for as long as it is unfinished:
 *
 *   waiting  `ready`, with `not_before` passed. Workers may claim it while an active run wants it.
 *   claimed  `ready`, with `claimed_by` set and `not_before` ahead. Its worker keeps moving that time on.
 *   resting  `ready`, with no claim and `not_before` ahead: the back-off after a failed try, or the wait for a batch.
 *   failed   `failed`, until somebody retries it.
 *
 * So a dead worker's task is waiting again by the mere passing of time, and nothing has to notice the death. A worker
 * that was only frozen may then finish a task that another has taken. Both commit, and the first result stands.
 */

export type Task = Pick<
  typeof tasks.$inferSelect,
  | 'id'
  | 'run'
  | 'subject'
  | 'stage'
  | 'spec'
  | 'setup'
  | 'queue'
  | 'tries'
  | 'retried'
  | 'lapses'
  | 'ranAlone'
> & {
  /** It has used a provider's batch API, or an active run that wants it does. */
  mayBatch: boolean;
};
export type NewTask = Pick<Task, 'run' | 'subject' | 'stage' | 'spec' | 'setup' | 'queue'> & {
  cohort: string | null;
  urgent: boolean;
};
export type QueuedTask = Pick<Task, 'id' | 'queue' | 'stage'> & { urgent: boolean };

export const CLAIM_SECONDS = 15;

// `offset 0` keeps a subquery from being merged into its parent. A backfill fills this table long before its
// statistics follow, and the planner, which still thinks it empty, would read all of it for each task.

const WANTED_FOR_ITS_DISCLOSURE = sql`
  select from ${members} m join ${runs} run on run.id = m.run
  where m.disclosure = t.subject and t.spec in (run.setup, run.finbert) and ${RUN_IS_ACTIVE} offset 0`;

const MAY_BATCH = sql`(t.batched or exists (select from ${runPayments} where batch) and exists (
  select from (select run from ${members} where disclosure = t.subject offset 0) m
  join ${runs} run on run.id = m.run join ${runPayments} pays on pays.run = run.id
  where pays.batch and run.setup = t.spec and ${RUN_IS_ACTIVE} offset 0))`;

/** Whether the task `t` waits for a batch. No back-off is as long. */
export const IS_WITH_PROVIDER = sql`t.batched and t.claimed_by is null and t.not_before > now() + interval '2 minutes'`;

// No claim could be renewed while Postgres was down, so their holders get a moment to store what they paid for.
const NOT_JUST_RESTARTED = sql`(t.claimed_by is null or pg_postmaster_start_time() < now() - interval '5 s')`;

/** Whether the task `t` may be started now. */
export type StartRule = SQL;

/** For tasks about a disclosure; or, with a condition of their own, for tasks that belong to one run. */
export function startRule(ofItsRun?: SQL): StartRule {
  const wanted = ofItsRun
    ? sql`select from ${runs} run where run.id = t.run and ${RUN_IS_ACTIVE} and ${ofItsRun}`
    : WANTED_FOR_ITS_DISCLOSURE;
  return sql`t.state = 'ready' and t.not_before <= now() and ${NOT_JUST_RESTARTED} and exists (${wanted})`;
}

// Only one task of a cohort is enqueued, and its worker answers for the rest. A task stops waiting for
// an earlier one when that has no healthy worker or goes by batch, so one agent never holds up the others. Nor does
// an urgent task wait for one that is not, whose job may be at the very back of its queue.
const NOT_WAITING_FOR_COHORT = sql`(t.cohort is null or not exists (
  select from ${tasks} earlier
  where earlier.subject = t.subject and earlier.spec = t.spec and earlier.cohort = t.cohort
    and earlier.id < t.id and earlier.state = 'ready' and earlier.tries = 0 and not earlier.batched
    and (earlier.urgent or not t.urgent)
    and earlier.queue = any(array(select queue from ${workers} where alive_until > now() and outage is null)) offset 0))`;

/** A table of the run's unfinished tasks, each with the `position` of the member that it holds up. */
export function tasksOf(run: Run): SQL {
  return sql`(
    select t.*, t.subject as position from ${tasks} t where t.run = ${run.id}
    union all
    select t.*, m.position from ${tasks} t join ${members} m on m.disclosure = t.subject and m.run = ${run.id}
    where t.run is null and t.spec in (${run.setup}, ${run.finbert}))`;
}

/** Gives the ids of the tasks that are new, or newly urgent, which wait for no batch. Of two rows for one task, the first stands. */
export async function openTasks(tx: Queries, rows: NewTask[]): Promise<number[]> {
  if (rows.length === 0) return [];
  const opened = await rowsOf<{ id: number }>(
    tx,
    sql`
      insert into ${tasks} as t (run, subject, stage, spec, setup, queue, cohort, urgent)
      select run, subject, stage, spec, setup, queue, cohort, urgent
      from json_populate_recordset(null::${tasks}, ${JSON.stringify(distinct(rows))})
      on conflict on constraint tasks_once do update
      set urgent = true, not_before = case when ${IS_WITH_PROVIDER} then now() else t.not_before end
      where excluded.urgent and (not t.urgent or ${IS_WITH_PROVIDER})
      returning id::float8`,
  );
  return opened.map(({ id }) => id);
}

function distinct(rows: NewTask[]): NewTask[] {
  const seen = new Set<string>();
  return rows.filter(({ run, subject, stage, spec }) => {
    const key = `${run} ${subject} ${stage} ${spec}`;
    return !seen.has(key) && seen.add(key);
  });
}

export async function closeTasks(tx: Queries, ids: number[]): Promise<void> {
  await tx.delete(tasks).where(withIds(ids));
}

/** For a stage whose input these disclosures have just lost. */
export async function withdrawTasks(
  tx: Queries,
  { stage, spec }: Pick<Task, 'stage' | 'spec'>,
  disclosures: number[],
): Promise<void> {
  await tx.execute(sql`
    delete from ${tasks} where subject = any(${array(disclosures, 'bigint')}) and stage = ${stage} and spec = ${spec}`);
}

/** Those among the first `limit` open tasks. While these all wait for their cohort, the work is moving anyway. */
export function dueInQueue(
  db: Queries,
  { queue, rule, urgent, limit }: { queue: string; rule: StartRule; urgent: boolean; limit: number },
): Promise<QueuedTask[]> {
  return due(
    db,
    sql`select * from ${tasks} t where t.queue = ${queue} and t.urgent = ${urgent} and ${rule}
        order by t.id limit ${limit}`,
  );
}

/** The tasks just opened, and the agents of these subjects that were waiting for their cohort. */
export function dueAfterCommit(db: Queries, subjects: number[], opened: number[]): Promise<QueuedTask[]> {
  return due(
    db,
    sql`select * from (select * from ${tasks} where subject = any(${array(subjects, 'bigint')}) offset 0) t
        where (t.id = any(${array(opened, 'bigint')}) or t.cohort is not null) and ${startRule()}`,
  );
}

function due(db: Queries, open: SQL): Promise<QueuedTask[]> {
  return rowsOf<QueuedTask>(
    db,
    sql`select t.id::float8, t.queue, t.stage, t.urgent from (${open}) t where ${NOT_WAITING_FOR_COHORT} order by t.id`,
  );
}

/**
 * Claims each task, with those of its cohort that are in `queues`. `job` is the id that led to the claim.
 * A task that is done, claimed or no longer wanted is left out, which makes a repeated job harmless. `skip locked`
 * passes over one that another worker is claiming at this moment, so claims never wait for each other.
 */
export function claimTasks(
  db: Queries,
  claim: { ids: number[]; queues: string[]; rule: StartRule; worker: string },
): Promise<(Task & { job: number })[]> {
  return rowsOf(
    db,
    sql`
      with free as (
        select mate.id, asked.id as job
        from ${tasks} asked, lateral (
          select t.id from ${tasks} t
          where t.subject = asked.subject and t.spec = asked.spec and (t.id = asked.id or t.cohort = asked.cohort)
            and array_position(${array(claim.queues, 'text')}, t.queue) is not null and ${claim.rule}
          for update of t skip locked) mate
        where asked.id = any(${array(claim.ids, 'bigint')})
      ), claimed as (
        update ${tasks} t
        set claimed_by = ${claim.worker}, not_before = ${secondsFromNow(CLAIM_SECONDS)}, urgent = true,
          lapses = t.lapses + coalesce(t.claimed_by <> ${claim.worker}, false)::int
        from free where t.id = free.id
        returning t.id::float8, free.job::float8, t.run, t.subject::float8, t.stage, t.spec, t.setup, t.queue, t.tries,
          t.retried, t.lapses, t.ran_alone as "ranAlone", ${MAY_BATCH} as "mayBatch"
      )
      select * from claimed order by id`,
  );
}

/**
 * Gives the ids that are no longer this worker's: it was silent for too long, and another took them. A row that is
 * locked is being committed, and waiting for it could deadlock with that transaction.
 */
export async function renewClaims(db: Queries, worker: string, ids: number[]): Promise<number[]> {
  await db.execute(sql`
    update ${tasks} set not_before = ${secondsFromNow(CLAIM_SECONDS)}
    where id in (select id from ${tasks} where ${withIds(ids)} and claimed_by = ${worker} for update skip locked)`);
  const rows = await db
    .select({ id: tasks.id })
    .from(tasks)
    .where(and(withIds(ids), eq(tasks.claimedBy, worker)));
  const kept = new Set(rows.map(({ id }) => id));
  return ids.filter((id) => !kept.has(id));
}

/** For each of these tasks about a disclosure: whether it is still this worker's, and an active run still wants it. */
export async function stillWanted(db: Queries, worker: string, ids: number[]): Promise<boolean[]> {
  const rows = await rowsOf<{ id: number }>(
    db,
    sql`select id::float8 from ${tasks} t
        where ${withIds(ids)} and claimed_by = ${worker} and exists (${WANTED_FOR_ITS_DISCLOSURE})`,
  );
  const wanted = new Set(rows.map(({ id }) => id));
  return ids.map((id) => wanted.has(id));
}

/** If the worker now dies, the next claim knows which task killed it. */
export async function markAlone(db: Queries, id: number): Promise<void> {
  await db.update(tasks).set({ ranAlone: true }).where(eq(tasks.id, id));
}

export interface HandBack {
  state: 'ready' | 'failed';
  tries: number;
  waitSeconds: number;
  error: string | null;
}

/** It changes nothing if the claim has lapsed and the task is another worker's by now. */
export async function handBack(db: Queries, worker: string, id: number, back: HandBack): Promise<void> {
  const { waitSeconds, ...outcome } = back;
  await db
    .update(tasks)
    .set({ ...outcome, claimedBy: null, ranAlone: false, notBefore: secondsFromNow(waitSeconds) })
    .where(and(eq(tasks.id, id), eq(tasks.claimedBy, worker)));
}

export type FailedTask = Pick<Task, 'id' | 'stage'> & { error: string | null };

export function failedInQueue(db: Queries, queue: string, limit: number): Promise<FailedTask[]> {
  return db
    .select({ id: tasks.id, stage: tasks.stage, error: tasks.error })
    .from(tasks)
    .where(and(eq(tasks.queue, queue), eq(tasks.state, 'failed')))
    .orderBy(tasks.id)
    .limit(limit);
}

/** Gives five new tries to those of these tasks that have failed. Says how many there were. */
export async function retryFailed(db: Queries, ids: SQL | number): Promise<number> {
  const { rowCount } = await db.execute(sql`
    update ${tasks} set state = 'ready', tries = 0, not_before = now(), error = null, retried = true, lapses = 0
    where state = 'failed' and id in (${ids})`);
  return rowCount ?? 0;
}

export function retryFailedOfRun(db: Queries, run: Run): Promise<number> {
  return retryFailed(db, sql`select id from ${tasksOf(run)} t`);
}

export function retryFailedOfDisclosures(db: Queries, run: number, disclosures: number[]): Promise<number> {
  return retryFailed(
    db,
    sql`select id from ${tasks} where subject = any(${array(disclosures, 'bigint')}) and run is null
        and spec in (select unnest(array[setup, finbert]) from ${runs} where id = ${run}) offset 0`,
  );
}

function withIds(ids: number[]): SQL {
  return sql`id = any(${array(ids, 'bigint')})`;
}
