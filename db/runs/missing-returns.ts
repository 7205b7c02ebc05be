import { and, type SQL, sql } from 'drizzle-orm';
import type { Disclosure } from '../../core/disclosure/disclosure.ts';
import { planOf } from '../../core/market/event-windows.ts';
import { type Outcomes, TARGETS } from '../../core/market/target.ts';
import { tickerKey } from '../../core/market/ticker.ts';
import { array, milliseconds, type Queries, rowsOf } from '../database.ts';
import { retryFailed } from '../queue/tasks.ts';
import { loadAnalysis } from '../results/analyses.ts';
import { tasks } from '../schema/queues.ts';
import { dailyReturns, disclosures, members, runs } from '../schema/record.ts';
import { hasTasks, loadRuns, RUN_IS_ACTIVE } from './runs.ts';

export type UnlabelledRow = Pick<Disclosure, 'releasedAt' | 'form' | 'flags'> & {
  position: number;
  outcomes: Outcomes | null;
  /** Its run has a window that the stored daily returns may not reach the end of. */
  lacksDays: boolean;
};

/** The provider's name follows. */
export const PRICES_QUEUE_PREFIX = 'prices-';

function lacks(field: 'value' | 'benchmark'): SQL {
  return sql.raw(
    `(${TARGETS.map((target) => `m.outcomes #>> '{${target},${field}}' is null`).join(' or ')})`,
  );
}

/** Price files may have given a row another benchmark, whose gaps the provider's must not fill. */
const HAS_RUNS_BENCHMARK = sql`(m.benchmark is null or m.benchmark = run.pricing ->> 'benchmark')`;

function needsPrices(lacksDays: SQL): SQL {
  return sql`m.provider_ticker is not null and m.own_return is null
    and (${lacks('value')} or (${lacks('benchmark')} and ${HAS_RUNS_BENCHMARK}) or ${lacksDays})`;
}

/** Whether the row `m` of this run may lack the last days of a window, as when it was priced before they came. */
async function lacksDaysIn(db: Queries, id: number | undefined): Promise<SQL> {
  const run = id === undefined ? undefined : (await loadRuns(db, [id])).get(id);
  const plan = run?.pricing && planOf(await loadAnalysis(db, run.analysis), run.target);
  if (!run?.pricing || !plan) return sql`false`;
  // No run of trading days takes more calendar days than this.
  const days = Math.ceil(Math.max(0, ...plan.windows.map(({ to }) => to)) * 1.5) + 8;
  const reaches = (security: SQL | string): SQL => sql`exists (
    select from ${dailyReturns} kept where kept.run = m.run and kept.security = ${security}
      and kept.last_date::date >= m.released_at + make_interval(days => ${days}))`;
  return sql`not (${reaches(sql`m.security`)} and ${reaches(tickerKey(run.pricing.benchmark))})`;
}

/** Which rows to ask prices for. Each field narrows the choice. */
interface PriceWish {
  run?: number;
  positions?: number[];
  ticker?: string;
  /** Leaves out the rows that a provider has been asked about before. */
  firstTime?: true;
  releasedSince?: Date;
}

/**
 * Opens a task for each run and ticker whose rows lack a return, their own or the benchmark's. Says how many. A wish
 * for a whole run also asks for the days that its windows lack.
 */
export async function openPriceTasks(db: Queries, wish: PriceWish): Promise<number> {
  const lacksDays = await lacksDaysIn(db, wish.positions || wish.firstTime ? undefined : wish.run);
  const chosen = and(
    needsPrices(lacksDays),
    wish.run === undefined ? undefined : sql`m.run = ${wish.run}`,
    wish.positions && sql`m.position = any(${array(wish.positions, 'int')})`,
    wish.ticker === undefined ? undefined : sql`m.provider_ticker = ${wish.ticker}`,
    wish.firstTime && sql`m.outcomes is null`,
    wish.releasedSince &&
      sql`m.disclosure in (select id from ${disclosures} where released_at >= ${wish.releasedSince})`,
  );
  const { rowCount } = await db.execute(sql`
    insert into ${tasks} (run, subject, stage, spec, setup, queue, urgent)
    select distinct run.id, 0, 'prices', m.provider_ticker, run.setup, ${PRICES_QUEUE_PREFIX} || (run.pricing ->> 'provider'),
      run.kind = 'live'
    from ${runs} run join ${members} m on m.run = run.id
    where run.pricing is not null and run.state <> 'cancelled' and ${chosen}
    order by run.id, m.provider_ticker
    on conflict do nothing`);
  return rowCount ?? 0;
}

export async function loadUnlabelled(db: Queries, run: number, ticker: string): Promise<UnlabelledRow[]> {
  const lacksDays = await lacksDaysIn(db, run);
  return rowsOf(
    db,
    sql`
      select m.position, m.flags, m.outcomes, d.form, ${milliseconds('d.released_at')} as "releasedAt",
        ${lacksDays} as "lacksDays"
      from ${members} m join ${disclosures} d on d.id = m.disclosure join ${runs} run on run.id = m.run
      where m.run = ${run} and m.provider_ticker = ${ticker} and ${needsPrices(lacksDays)}`,
  );
}

/** Workers leave alone a run whose command has ended. Once it is finished, they may fetch its late prices. */
export async function freeFinishedRuns(db: Queries): Promise<void> {
  await db.execute(sql`
    update ${runs} run set attended_until = null
    where run.attended_until <= now() and run.imported and run.pricing is not null
      and not ${hasTasks(sql`t.state = 'ready' and t.stage <> 'prices'`)}`);
}

/** A failed task stands in the way of a new one for its ticker. */
export async function retryFailedPrices(db: Queries, releasedSince: Date): Promise<void> {
  await retryFailed(
    db,
    sql`
    select id from ${tasks} t where t.stage = 'prices' and t.state = 'failed' and exists (
      select from ${members} m join ${disclosures} d on d.id = m.disclosure
      where m.run = t.run and m.provider_ticker = t.spec and d.released_at >= ${releasedSince})`,
  );
}

export async function countPriceTasks(db: Queries): Promise<number> {
  const [row] = await rowsOf<{ count: number }>(
    db,
    sql`select count(*)::int from ${tasks} t join ${runs} run on run.id = t.run
        where t.stage = 'prices' and t.state = 'ready' and ${RUN_IS_ACTIVE}`,
  );
  return row?.count ?? 0;
}
