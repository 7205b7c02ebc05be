import { eq, type SQL, sql } from 'drizzle-orm';
import {
  affordable,
  atRunLimit,
  type Balance,
  costOf,
  type TokenPrices,
  type Tokens,
} from '../../core/spending.ts';
import { type Database, inTransaction, type Queries, rowsOf } from '../database.ts';
import { runs } from '../schema/record.ts';
import { dailyLimit, modelPrices, runPayments } from '../schema/spending.ts';
import { CHARGES, TODAY } from './ledger.ts';

/** Whom some calls are charged to. `probeLimit` bounds those of a command whose run does not exist yet. */
export interface Payer {
  meter: string;
  model: string;
  run: number | null;
  batched: boolean;
  probeLimit?: number | undefined;
}

/** All hosts take turns to spend under a limit, and to change one. */
export function inSpendingTurn<T>(db: Database, work: (tx: Queries) => Promise<T>): Promise<T> {
  return inTransaction(db, async (tx) => {
    await tx.execute(sql`select pg_advisory_xact_lock(hashtext('tribunal spending'))`);
    return work(tx);
  });
}

/** How many of these calls fit the payer's limits. The answer holds until the spending turn ends. */
export async function countAffordable(
  tx: Queries,
  { meter, model, run, batched, probeLimit }: Payer,
  calls: Tokens[],
): Promise<ReturnType<typeof affordable>> {
  const balance = (of: Balance['of'], limit: SQL, chosen: SQL): SQL => sql`
    select ${of} as of, l.dollars as limit, s.* from (${limit}) l(dollars), lateral (
      select coalesce(sum(c.dollars), 0) as spent,
        coalesce(sum(c.dollars) filter (where pending and not batched), 0) as "inFlight",
        coalesce(sum(c.dollars) filter (where pending and batched), 0) as "inBatches"
      from ${CHARGES} c where ${chosen}) s
    where l.dollars is not null`;
  const own =
    run === null
      ? balance('probes', sql`select ${probeLimit ?? null}::float8`, sql`meter = ${meter} and run is null`)
      : balance('run', sql`select max_cost from ${runPayments} where run = ${run}`, sql`run = ${run}`);
  const daily = balance('day', sql`select dollars from ${dailyLimit}`, sql`day = ${TODAY}`);
  const balances = await rowsOf<Balance>(tx, sql`${own} union all ${daily}`);
  if (balances.length === 0) return { count: calls.length, shortfall: null };
  const prices = (await loadTokenPrices(tx)).get(model);
  if (!prices) return { count: 0, shortfall: { of: 'prices', awaits: null } };
  return affordable(
    calls.map((call) => costOf(call, prices, batched)),
    balances,
    batched,
  );
}

export async function haltAtLimit(
  tx: Queries,
  run: number,
  limit: number,
  next: 'call' | 'batch' = 'call',
): Promise<void> {
  const [row] = await tx.select({ name: runs.name }).from(runs).where(eq(runs.id, run));
  await haltRun(tx, run, atRunLimit(row?.name as string, limit, next));
}

export async function haltRun(db: Queries, run: number, cause: string): Promise<void> {
  await db.execute(
    sql`update ${runs} set state = 'paused', halted = ${cause} where id = ${run} and state = 'active'`,
  );
}

/** By the model's name. */
export async function loadTokenPrices(db: Queries): Promise<Map<string, TokenPrices>> {
  return new Map((await db.select().from(modelPrices)).map(({ model, ...prices }) => [model, prices]));
}

export async function storeTokenPrices(db: Queries, model: string, prices: TokenPrices): Promise<void> {
  await db
    .insert(modelPrices)
    .values({ model, ...prices })
    .onConflictDoUpdate({ target: modelPrices.model, set: prices });
}

export async function loadDailyLimit(db: Queries): Promise<number | null> {
  return (await db.select().from(dailyLimit))[0]?.dollars ?? null;
}

export async function storeDailyLimit(db: Queries, dollars: number | 'none'): Promise<void> {
  if (dollars === 'none') await db.delete(dailyLimit);
  else
    await db
      .insert(dailyLimit)
      .values({ dollars })
      .onConflictDoUpdate({ target: dailyLimit.only, set: { dollars } });
}

export async function loadRunLimit(db: Queries, run: number): Promise<number | null> {
  return (await db.select().from(runPayments).where(eq(runPayments.run, run)))[0]?.maxCost ?? null;
}

/** What is undefined stays as it was. */
export function storePayment(
  db: Database,
  run: number,
  {
    maxCost,
    ...rest
  }: { maxCost: number | 'none' | undefined; batch?: boolean; batchTokens?: number | null },
): Promise<unknown> {
  const set = { run, ...rest, maxCost: maxCost === 'none' ? null : maxCost };
  return inSpendingTurn(db, (tx) =>
    tx.insert(runPayments).values(set).onConflictDoUpdate({ target: runPayments.run, set }),
  );
}
