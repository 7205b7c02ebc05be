import { type SQL, sql } from 'drizzle-orm';
import { array, type Queries, rowsOf } from '../database.ts';
import { IS_WITH_PROVIDER } from '../queue/tasks.ts';
import { RUN_IS_ACTIVE } from '../runs/runs.ts';
import { tasks } from '../schema/queues.ts';
import { runs } from '../schema/record.ts';
import { batchRequests, runPayments } from '../schema/spending.ts';
import { payerOf } from './reservations.ts';

export type NewRequest = Pick<
  typeof batchRequests.$inferSelect,
  'key' | 'model' | 'request' | 'text' | 'bytes' | 'promptTokens' | 'replyTokens'
>;

/** Of the request `r`. A reply counts once its batch is closed, and so paid for. */
const IS_ANSWERED = sql`r.batch is null and r.reply is not null`;
export const IS_UNSENT = sql`r.batch is null and r.reply is null`;

/** A table of the active runs that ask by batch. */
export const BATCHING_RUNS = sql`(
  select pays.run from ${runPayments} pays join ${runs} run on run.id = pays.run where pays.batch and ${RUN_IS_ACTIVE})`;

/** Long enough for a task about the same text, which was loaded before the answer was stored, to find the reply. */
const KEPT = sql`interval '10 minutes'`;

function hasTask(condition: SQL): SQL {
  return sql`exists (select from ${tasks} t where t.id = any(r.tasks) and ${condition})`;
}

/**
 * Gives the request's reply if it has come, and otherwise says how the task goes on. A run that asks by batch adds the
 * request, unless it is there. Any other waits for one that is on its way, but live work never does.
 */
export async function lookUpRequest(
  db: Queries,
  task: number,
  { key, model, request, text, bytes, promptTokens, replyTokens }: NewRequest,
): Promise<{ reply: string | null; next: 'wait' | 'ask' | 'unwanted' }> {
  await dropIfUnusable(db, task, key);
  const others = sql`array_remove(r.tasks, ${task}::bigint)`;
  const [found] = await rowsOf<Awaited<ReturnType<typeof lookUpRequest>>>(
    db,
    sql`
      with payer as ${payerOf(sql`${task}`)}, known as (
        update ${batchRequests} r set changed_at = now(),
          tasks = case when ${IS_ANSWERED} then ${others} else ${others} || ${task}::bigint end,
          read_by = case when ${IS_ANSWERED} then ${task}::bigint end,
          run = coalesce((select run from payer where batch), r.run)
        where key = ${key} returning case when ${IS_ANSWERED} then reply end as reply,
          batch is not null or run in ${BATCHING_RUNS} as coming
      ), added as (
        insert into ${batchRequests} as r (key, run, model, request, text, bytes, prompt_tokens, reply_tokens, tasks)
        select ${key}, run, ${model}, ${JSON.stringify(request)}, ${text}, ${bytes}, ${promptTokens},
          ${replyTokens}, array[${task}::bigint]
        from payer where batch and not exists (select from known)
        on conflict (key) do update set tasks = r.tasks || excluded.tasks
      ), marked as (update ${tasks} set batched = true where id = ${task} and not batched)
      select known.reply,
        case when payer.run is null then 'unwanted' when payer.batch or known.coming and not payer.live then 'wait' else 'ask' end as next
      from (select) one left join payer on true left join known on true`,
  );
  return found as NonNullable<typeof found>;
}

/** The next try is to be a new request. The replies stay until then, since this try is not yet in the record. */
export async function markUnusable(db: Queries, task: number, keys: string[]): Promise<void> {
  await db.execute(sql`
    update ${batchRequests} r set read_by = t.id, unusable_at = t.lapses from ${tasks} t
    where t.id = ${task} and key = any(${array(keys, 'text')}) and ${IS_ANSWERED}`);
}

/** A task whose claim has lapsed since was cut off in that same try, and reads the reply again in place of paying. */
async function dropIfUnusable(db: Queries, task: number, key: string): Promise<void> {
  const chosen = sql`key = ${key} and unusable_at is not null
    and not exists (select from ${tasks} t where t.id = ${task} and t.id = r.read_by and t.lapses > r.unusable_at)`;
  await db.execute(sql`
    with awaited as (
      update ${batchRequests} r set reply = null, woken = false, unusable_at = null where ${chosen} and tasks <> '{}')
    delete from ${batchRequests} r where ${chosen} and tasks = '{}'`);
}

/**
 * Makes the tasks due whose reply has come, or whose request no run would send any more. A task that is being handed
 * back just now is missed, so a request is dealt with only once none of its tasks is in hand or waiting.
 */
export async function wakeTasks(db: Queries, model: string): Promise<void> {
  const answered = sql`r.model = ${model} and ${IS_ANSWERED} and not r.woken`;
  const withdrawn = sql`r.model = ${model} and ${IS_UNSENT} and r.run not in ${BATCHING_RUNS}`;
  await db.execute(sql`
    update ${tasks} set not_before = now() where id in (
      select id from ${tasks} t where ${IS_WITH_PROVIDER} and id in (
        select unnest(tasks) from ${batchRequests} r where ${answered}
        union all select unnest(tasks) from ${batchRequests} r where ${withdrawn})
      for update skip locked)`);
  const isDealtWith = sql`not ${hasTask(sql`t.not_before > now()`)}`;
  await db.execute(sql`update ${batchRequests} r set woken = true where ${answered} and ${isDealtWith}`);
  await db.execute(sql`delete from ${batchRequests} r where ${withdrawn} and ${isDealtWith}`);
}

export async function dropUnneededRequests(db: Queries, model: string): Promise<void> {
  await db.execute(sql`
    delete from ${batchRequests} r
    where model = ${model} and batch is null and changed_at < now() - ${KEPT}
      and not exists (select from ${tasks} t where t.id = any(r.tasks || r.read_by))`);
}

/** Of a request `r`: one whose task live work has done meanwhile is not sent. */
export const IS_AWAITED = hasTask(sql`t.state = 'ready'`);
