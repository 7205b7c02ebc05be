import { randomUUID } from 'node:crypto';
import { and, eq, isNull, sql } from 'drizzle-orm';
import { atMost, type Billed, type Shortfall, type Tokens, totalBilled } from '../../core/spending.ts';
import { array, type Database, inTransaction, type Queries, rowsOf } from '../database.ts';
import { IS_WITH_PROVIDER, tasksOf } from '../queue/tasks.ts';
import { loadRuns, type Run } from '../runs/runs.ts';
import { runs, texts } from '../schema/record.ts';
import { batches, batchRequests, runPayments } from '../schema/spending.ts';
import { BATCHING_RUNS, IS_AWAITED, IS_UNSENT, type NewRequest } from './batch-requests.ts';
import { countAffordable, inSpendingTurn, type Payer } from './limits.ts';
import { settleReservations, storeReservations } from './reservations.ts';

export type Batch = Omit<typeof batches.$inferSelect, 'offeredAt'> & {
  /** Seconds since the provider was asked to create it, if it was. */
  age: number | null;
  isCancelled: boolean;
};
export type UnsentRequest = Pick<NewRequest, 'key' | 'bytes'> & Pick<Batch, 'queuedTokens'> & Tokens;

/** A run's unsent requests, with the seconds since the first and the last of them came. */
export interface Backlog {
  run: number;
  batchTokens: number | null;
  oldest: number;
  newest: number;
  requests: number;
  bytes: number;
}

export async function hasBatchWork(db: Queries, model: string): Promise<boolean> {
  const [row] = await rowsOf<{ has: boolean }>(
    db,
    sql`select exists (select from ${batches} where model = ${model})
          or exists (select from ${batchRequests} r where model = ${model} and ${IS_UNSENT})
          or exists (select from ${batchRequests} where model = ${model} and reply is not null and not woken) as has`,
  );
  return Boolean(row?.has);
}

export function listBatches(db: Queries, of: { model: string } | { run: number }): Promise<Batch[]> {
  return rowsOf(
    db,
    sql`select b.id, b.run, b.model, b.address, b.requests, b.queued_tokens::float8 as "queuedTokens",
          b.input_file as "inputFile", b.provider_id as "providerId",
          extract(epoch from now() - b.offered_at)::float8 as age, run.state = 'cancelled' as "isCancelled"
        from ${batches} b join ${runs} run on run.id = b.run
        where ${'model' in of ? sql`b.model = ${of.model}` : sql`b.run = ${of.run}`} order by b.offered_at`,
  );
}

export function listBacklogs(db: Queries, model: string): Promise<Backlog[]> {
  return rowsOf(
    db,
    sql`select r.run, min(pays.batch_tokens)::float8 as "batchTokens", count(*)::int as requests, sum(bytes)::float8 as bytes,
          extract(epoch from now() - min(changed_at))::float8 as oldest,
          extract(epoch from now() - max(changed_at))::float8 as newest
        from ${batchRequests} r join ${runPayments} pays on pays.run = r.run
        where model = ${model} and ${IS_UNSENT} and r.run in ${BATCHING_RUNS} group by r.run order by r.run`,
  );
}

/** A prompt takes about a third of its most tokens in the provider's queue. A wrong guess there costs only a refusal. */
export function listUnsent(db: Queries, model: string, run: number, limit: number): Promise<UnsentRequest[]> {
  return rowsOf(
    db,
    sql`select key, bytes, prompt_tokens as "promptTokens", reply_tokens as "replyTokens", prompt_tokens / 3 as "queuedTokens"
        from ${batchRequests} r where model = ${model} and run = ${run} and ${IS_UNSENT} and ${IS_AWAITED}
        order by position limit ${limit}`,
  );
}

/** Puts as many of the requests as the limits allow into a new batch, and reserves their worst case. */
export function openBatch(
  db: Database,
  payer: Payer & { run: number },
  place: Pick<Batch, 'model' | 'address'>,
  offered: UnsentRequest[],
): Promise<{ id: string | null; shortfall: Shortfall | null }> {
  return inSpendingTurn(db, async (tx) => {
    const { count, shortfall } = await countAffordable(tx, payer, offered);
    const id = randomUUID();
    const keys = offered.slice(0, count).map(({ key }) => key);
    const moved = await rowsOf<{ key: string }>(
      tx,
      sql`update ${batchRequests} r set batch = ${id} where key = any(${array(keys, 'text')}) and ${IS_UNSENT} returning key`,
    );
    const movedKeys = new Set(moved.map(({ key }) => key));
    const taken = offered.filter(({ key }) => movedKeys.has(key));
    if (taken.length === 0) return { id: null, shortfall };
    const queuedTokens = taken.reduce((sum, request) => sum + request.queuedTokens, 0);
    await tx.insert(batches).values({ id, run: payer.run, ...place, requests: taken.length, queuedTokens });
    await storeReservations(tx, payer, [{ id, ...totalBilled(taken.map(atMost)) }]);
    return { id, shortfall };
  });
}

/** In the order of the file's lines. */
export function listRequestsOf(db: Queries, batch: string): Promise<(Tokens & { key: string })[]> {
  const { key, promptTokens, replyTokens, position } = batchRequests;
  return db
    .select({ key, promptTokens, replyTokens })
    .from(batchRequests)
    .where(eq(batchRequests.batch, batch))
    .orderBy(position);
}

export function loadRequestsOf(
  db: Queries,
  batch: string,
): Promise<(Pick<NewRequest, 'key' | 'request'> & { text: string })[]> {
  return db
    .select({ key: batchRequests.key, request: batchRequests.request, text: texts.body })
    .from(batchRequests)
    .innerJoin(texts, eq(texts.hash, batchRequests.text))
    .where(eq(batchRequests.batch, batch))
    .orderBy(batchRequests.position);
}

/** True for one caller at most, who alone may ask the provider to create the batch. */
export async function markOffered(db: Queries, id: string, inputFile: string): Promise<boolean> {
  const { rowCount } = await db
    .update(batches)
    .set({ inputFile, offeredAt: sql`now()` })
    .where(and(eq(batches.id, id), isNull(batches.offeredAt)));
  return rowCount === 1;
}

export async function storeProviderId(db: Queries, id: string, providerId: string): Promise<void> {
  await db.update(batches).set({ providerId }).where(eq(batches.id, id));
}

export async function storeReplies(
  db: Queries,
  batch: string,
  replies: { key: string; reply: string }[],
): Promise<void> {
  const [keys, bodies] = [replies.map(({ key }) => key), replies.map(({ reply }) => reply)];
  await db.execute(sql`
    update ${batchRequests} r set reply = fresh.reply, changed_at = now()
    from unnest(${array(keys, 'text')}, ${array(bodies, 'text')}) fresh(key, reply)
    where r.key = fresh.key and r.batch = ${batch}`);
}

/** Charges what was billed. Requests without a reply are unsent again. */
export function closeBatch(db: Database, id: string, billed: Billed): Promise<void> {
  return inTransaction(db, async (tx) => {
    await tx.delete(batches).where(eq(batches.id, id));
    await tx.update(batchRequests).set({ batch: null }).where(eq(batchRequests.batch, id));
    await settleReservations(tx, [{ id, ...billed }]);
  });
}

/** Whether the run has tasks that may yet bring a request, or finish a row, without waiting for a batch. */
export async function hasWorkInHand(db: Queries, id: number): Promise<boolean> {
  const run = (await loadRuns(db, [id])).get(id) as Run;
  const rows = await rowsOf(
    db,
    sql`select from ${tasksOf(run)} t
        where state = 'ready' and stage not in ('finbert', 'prices') and not (${IS_WITH_PROVIDER}) limit 1`,
  );
  return rows.length > 0;
}
