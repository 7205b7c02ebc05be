import { type SQL, sql } from 'drizzle-orm';
import { atMost, type Billed, type Shortfall, type Tokens } from '../../core/spending.ts';
import { type Database, type Queries, rowsOf } from '../database.ts';
import { RUN_IS_ACTIVE } from '../runs/runs.ts';
import { tasks } from '../schema/queues.ts';
import { members, runs } from '../schema/record.ts';
import { dailyLimit, ledger, modelPrices, reservations, runPayments } from '../schema/spending.ts';
import { CHARGE_COUNTS, CHARGE_KEY, TODAY } from './ledger.ts';
import { countAffordable, haltAtLimit, inSpendingTurn, type Payer } from './limits.ts';

/** A call that is about to be made, with the most tokens that it can be billed for. */
export interface PlannedCall extends Tokens {
  id: string;
  /** The task that it serves, if any. */
  task: number | null;
  /** Null for a call that needs no claim on a task, such as a probe. */
  worker: string | null;
  /** How long it may take. */
  seconds: number;
}

export type Permission = 'granted' | 'unwanted' | Shortfall;

/**
 * A table of the one run that pays for a task's next call. Of several that want it, live work comes first, then a run
 * that does not wait for batches, then one without a limit, and then the oldest.
 */
export function payerOf(task: SQL): SQL {
  return sql`(
    select run.id as run, run.kind = 'live' as live, t.claimed_by, pays.max_cost, coalesce(pays.batch, false) as batch
    from (select * from ${tasks} where id = ${task} offset 0) t,
      lateral (select run from ${members} where disclosure = t.subject offset 0) m
    join ${runs} run on run.id = m.run left join ${runPayments} pays on pays.run = run.id
    where run.setup = t.spec and ${RUN_IS_ACTIVE}
    order by live desc, batch, pays.max_cost is not null, run.id limit 1)`;
}

/**
 * Says whether each call may begin, and reserves for those that may. Without a limit this is one statement, which also
 * asks whether the task is still wanted, and does not wait for the disk.
 */
export async function reserveCalls(
  db: Database,
  payer: Omit<Payer, 'run' | 'batched'>,
  calls: PlannedCall[],
): Promise<Permission[]> {
  const rows = calls.map((call) => ({ ...call, ...atMost(call) }));
  const found = await rowsOf<{ id: string; run: number | null; wanted: boolean; limited: boolean }>(
    db,
    sql`
      with asked as (
        select a.*, payer.run, coalesce(a.worker is null or a.worker = payer.claimed_by, false) as wanted,
          payer.max_cost is not null or exists (select from ${dailyLimit})
            or payer.run is null and ${payer.probeLimit !== undefined} as limited
        from ${recordsOf(rows)} left join lateral ${payerOf(sql`a.task`)} payer on true
      ), reserved as (${reserve({ ...payer, batched: false }, sql`(select * from asked where wanted and not limited) a`, sql`a.run`)})
      select id, run, wanted, limited, set_config('synchronous_commit', 'off', true) from asked`,
  );
  const permission = new Map<string, Permission>(
    found.map(({ id, wanted }) => [id, wanted ? 'granted' : 'unwanted']),
  );
  const limited = new Map(
    found.flatMap(({ id, run, wanted, limited }) => (wanted && limited ? [[id, run]] : [])),
  );
  for (const run of new Set(limited.values())) {
    const own = rows.filter(({ id }) => limited.get(id) === run);
    const { count, shortfall } = await reserveWithinLimits(db, { ...payer, run, batched: false }, own);
    for (const { id } of own.slice(count)) permission.set(id, shortfall as Shortfall);
  }
  return calls.map(({ id }) => permission.get(id) as Permission);
}

/** A run that has no room left, and nothing under way that could make some, is paused. */
function reserveWithinLimits(
  db: Database,
  payer: Payer,
  calls: (PlannedCall & Billed)[],
): ReturnType<typeof countAffordable> {
  return inSpendingTurn(db, async (tx) => {
    const { count, shortfall } = await countAffordable(tx, payer, calls);
    if (count > 0) await storeReservations(tx, payer, calls.slice(0, count));
    if (shortfall?.of === 'run' && shortfall.awaits === null)
      await haltAtLimit(tx, payer.run as number, shortfall.limit);
    return { count, shortfall };
  });
}

export async function storeReservations(
  tx: Queries,
  payer: Payer,
  rows: (Billed & { id: string })[],
): Promise<void> {
  await tx.execute(reserve(payer, recordsOf(rows), sql`${payer.run}::int`));
}

/** Replaces each reservation by what was billed. Doing so twice changes nothing. */
export async function settleReservations(db: Queries, rows: (Billed & { id: string })[]): Promise<void> {
  await db.execute(sql`
    with ended as (
      delete from ${reservations} r using ${recordsOf(rows)} where r.id = a.id
      returning ${CHARGE_KEY}, a.calls, a."estimatedCalls", a."promptTokens", a."replyTokens")
    insert into ${ledger} as l (${CHARGE_KEY}, ${CHARGE_COUNTS})
    select ${CHARGE_KEY}, sum(calls), sum("estimatedCalls"), sum("promptTokens"), sum("replyTokens")
    from ended where calls > 0 group by ${CHARGE_KEY} order by ${CHARGE_KEY}
    on conflict on constraint ledger_once do update set
      calls = l.calls + excluded.calls, estimated_calls = l.estimated_calls + excluded.estimated_calls,
      prompt_tokens = l.prompt_tokens + excluded.prompt_tokens, reply_tokens = l.reply_tokens + excluded.reply_tokens`);
}

function reserve({ meter, model, batched }: Omit<Payer, 'run'>, records: SQL, run: SQL): SQL {
  return sql`
    insert into ${reservations} (id, ${CHARGE_KEY}, ${CHARGE_COUNTS}, worker, until)
    select a.id, ${meter}, ${TODAY}, ${run}, ${model}, ${batched}, p.input_price, p.output_price,
      a.calls, a."estimatedCalls", a."promptTokens", a."replyTokens", a.worker, now() + make_interval(secs => a.seconds)
    from ${records} left join ${modelPrices} p on p.model = ${model} on conflict do nothing`;
}

function recordsOf(rows: (Billed & { id: string })[]): SQL {
  return sql`json_to_recordset(${JSON.stringify(rows)}) a(id uuid, task bigint, worker uuid, seconds float8,
    calls int, "estimatedCalls" int, "promptTokens" bigint, "replyTokens" bigint)`;
}
