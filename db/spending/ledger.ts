import { and, eq, isNull, sql } from 'drizzle-orm';
import { z } from 'zod';
import { NEW_YORK } from '../../core/market/time.ts';
import { BATCH_SHARE } from '../../core/spending.ts';
import { type Queries, rowsOf } from '../database.ts';
import { workers } from '../schema/queues.ts';
import { runs } from '../schema/record.ts';
import { ledger, modelPrices, reservations } from '../schema/spending.ts';

/** By the record's clock, on which all hosts agree. */
export const TODAY = sql`(now() at time zone ${NEW_YORK})::date`;

export const CHARGE_KEY = sql.raw('meter, day, run, model, batched, input_price, output_price');
export const CHARGE_COUNTS = sql.raw('calls, estimated_calls, prompt_tokens, reply_tokens');

/**
 * A table of all that is spent or reserved, with its `dollars` and whether it is `pending`. Calls that were made
 * before their model had prices are valued at those that it has now.
 */
export const CHARGES = sql`(
  select c.*, (c.prompt_tokens * coalesce(c.input_price, p.input_price) + c.reply_tokens * coalesce(c.output_price, p.output_price))
    / 1e6 * case when c.batched then ${BATCH_SHARE}::float8 else 1 end as dollars
  from (
    select ${CHARGE_KEY}, ${CHARGE_COUNTS}, false as pending from ${ledger}
    union all
    select ${CHARGE_KEY}, ${CHARGE_COUNTS},
      batched or until > now() and (worker is null or worker in (select id from ${workers} where alive_until > now()))
    from ${reservations}) c
  left join ${modelPrices} p using (model))`;

/** Users read these as JSON. */
export const Spent = z.object({
  calls: z.int(),
  estimated_calls: z.int().describe('Those whose tokens the server did not count, or whose reply was lost.'),
  prompt_tokens: z.int(),
  reply_tokens: z.int(),
  dollars: z.number().nullable().describe('Of the models that have prices. Null where none has.'),
  unpriced_calls: z.int().describe('Those of models without prices.'),
  reserved_dollars: z.number().describe('The most that the calls in flight and the open batches can add.'),
});
export type Spent = z.infer<typeof Spent>;

export const LedgerLine = z.object({
  day: z.string().describe('In New York.'),
  run: z.string().nullable().describe('Null for calls that served no run.'),
  kind: z.string().nullable().describe("The run's."),
  model: z.string(),
  ...Spent.shape,
});
export type LedgerLine = z.infer<typeof LedgerLine>;

const SUMS = sql.raw(`
  coalesce(sum(calls) filter (where not pending), 0)::float8 as calls,
  coalesce(sum(estimated_calls) filter (where not pending), 0)::float8 as estimated_calls,
  coalesce(sum(prompt_tokens) filter (where not pending), 0)::float8 as prompt_tokens,
  coalesce(sum(reply_tokens) filter (where not pending), 0)::float8 as reply_tokens,
  sum(dollars * (not pending)::int) as dollars,
  coalesce(sum(calls) filter (where not pending and dollars is null), 0)::float8 as unpriced_calls,
  coalesce(sum(dollars) filter (where pending), 0) as reserved_dollars`);

/** A line for each day, run and model, oldest first. Both dates are included. */
export function listSpending(
  db: Queries,
  { from, to, run }: { from?: string | undefined; to?: string | undefined; run?: number | undefined } = {},
): Promise<LedgerLine[]> {
  const chosen = and(
    sql`true`,
    from === undefined ? undefined : sql`day >= ${from}`,
    to === undefined ? undefined : sql`day <= ${to}`,
    run === undefined ? undefined : sql`c.run = ${run}`,
  );
  return rowsOf(
    db,
    sql`select day::text, run.name as run, run.kind, model, ${SUMS}
        from ${CHARGES} c left join ${runs} run on run.id = c.run where ${chosen}
        group by day, run.id, model order by day, run.id nulls first, model`,
  );
}

/** Of one run, or of today. */
export async function totalSpent(db: Queries, of: number | 'today'): Promise<Spent> {
  const chosen = of === 'today' ? sql`day = ${TODAY}` : sql`run = ${of}`;
  return (await rowsOf<Spent>(db, sql`select ${SUMS} from ${CHARGES} c where ${chosen}`))[0] as Spent;
}

/** For all time. Live runs come under one name, since each round makes another. */
export function listTotals(db: Queries): Promise<(Spent & { run: string; model: string })[]> {
  return rowsOf(
    db,
    sql`select case when run.kind = 'live' then 'live' else coalesce(run.name, '') end as run, model, ${SUMS}
        from ${CHARGES} c left join ${runs} run on run.id = c.run group by 1, model`,
  );
}

/** A command's first probes come before its run exists. */
export async function chargeProbesTo(db: Queries, meter: string, run: number): Promise<void> {
  await db
    .update(ledger)
    .set({ run })
    .where(and(eq(ledger.meter, meter), isNull(ledger.run)));
}
