import { and, eq, inArray, isNull, max, sql } from 'drizzle-orm';
import type { Disclosure } from '../../core/disclosure/disclosure.ts';
import type { DailySeries } from '../../core/market/daily-series.ts';
import { filledIn } from '../../core/market/returns.ts';
import type { Outcomes } from '../../core/market/target.ts';
import { array, insertRows, milliseconds, type Queries, rowsOf } from '../database.ts';
import { disclosures, members, runs } from '../schema/record.ts';
import { mergeDailyReturns } from './daily-returns.ts';

export type NewMember = typeof members.$inferInsert;
type PricedMember = Pick<
  Disclosure,
  'ticker' | 'tickerThen' | 'permno' | 'flags' | 'ownReturn' | 'form' | 'releasedAt'
> &
  Pick<typeof members.$inferSelect, 'position' | 'outcomes' | 'benchmark' | 'security'>;

/** What some prices give for some of a run's rows. */
export interface FoundReturns {
  /** `security` names the row's daily returns. */
  rows: { position: number; outcomes: Outcomes; security: string | null }[];
  benchmark: string | null;
  /** By security. The benchmark's are under its ticker's key. */
  daily: Map<string, DailySeries>;
}

export type IdHolder = Pick<typeof members.$inferSelect, 'position' | 'origin' | 'disclosure' | 'ticker'>;

/** The rows of the run that already go by these ids. */
export async function findIdHolders(db: Queries, run: number, ids: string[]): Promise<Map<string, IdHolder>> {
  const { publicId, position, origin, disclosure, ticker } = members;
  const rows = await db
    .select({ publicId, position, origin, disclosure, ticker })
    .from(members)
    .where(
      and(
        eq(members.run, run),
        sql`${publicId} = any(${array(ids, 'text')})`,
        isNull(members.excludedReason),
      ),
    );
  return new Map(rows.map((row) => [row.publicId as string, row]));
}

/** Those that some row has. Given many that none has, the planner would expect many rows, and read them all. */
export async function tickersInUse(db: Queries, tickers: string[]): Promise<string[]> {
  const rows = await rowsOf<{ spelling: string }>(
    db,
    sql`select spelling from unnest(${array([...new Set(tickers)], 'text')}) spelling
        where (select ticker from ${members} where ticker >= spelling order by ticker limit 1) = spelling`,
  );
  return rows.map(({ spelling }) => spelling);
}

/** What a member keeps of its disclosure. */
export function securityColumns(disclosure: Disclosure): Partial<NewMember> {
  const { ticker, tickerSource, tickerThen = null, permno, flags, ownReturn, columns } = disclosure;
  const releasedAt = new Date(disclosure.releasedAt);
  return {
    ticker,
    tickerSource,
    tickerThen,
    providerTicker: ticker,
    permno,
    releasedAt,
    flags,
    ownReturn,
    columns,
  };
}

export async function nextPosition(db: Queries, run: number): Promise<number> {
  const [last] = await db
    .select({ position: max(members.position) })
    .from(members)
    .where(eq(members.run, run));
  return (last?.position ?? -1) + 1;
}

export async function storeMembers(db: Queries, rows: NewMember[]): Promise<void> {
  await insertRows(
    db,
    members,
    rows.map((row) => ({ ...row, flags: row.flags ?? [] })),
  );
}

/**
 * The one writer of returns. It only fills in what the rows lack, unless told to `replace`. Call it in a
 * transaction, which holds the run while its rows are read and written.
 */
export async function storeOutcomes(
  tx: Queries,
  run: number,
  { rows, benchmark, daily }: FoundReturns,
  replace = false,
): Promise<void> {
  if (rows.length === 0 && daily.size === 0) return;
  // First, since an import also locks the run before its members.
  await tx.execute(sql`update ${runs} set pricings = pricings + 1 where id = ${run}`);
  await mergeDailyReturns(tx, run, daily, replace);
  const found = new Map(rows.map((row) => [row.position, row]));
  const { position, outcomes, security } = members;
  const stored = await tx
    .select({ position, outcomes, security, benchmark: members.benchmark })
    .from(members)
    .where(and(eq(members.run, run), sql`position = any(${array([...found.keys()], 'int')})`));
  const merged = stored.map((old) => {
    const fresh = { ...(found.get(old.position) as FoundReturns['rows'][number]), benchmark };
    const kept = old.outcomes && !replace ? filledIn({ ...old, outcomes: old.outcomes }, fresh) : fresh;
    return {
      position: old.position,
      outcomes: kept.outcomes,
      benchmark: kept.benchmark,
      security: replace ? (fresh.security ?? old.security) : (old.security ?? fresh.security),
    };
  });
  await tx.execute(sql`
    update ${members} m set outcomes = new.outcomes, benchmark = new.benchmark, security = new.security
    from json_to_recordset(${JSON.stringify(merged)}) new(position int, outcomes jsonb, benchmark text, security text)
    where m.run = ${run} and m.position = new.position
      and (m.outcomes, m.benchmark, m.security) is distinct from (new.outcomes, new.benchmark, new.security)`);
}

/** What prices need to know of each of the run's disclosures, and the returns that it has. */
export function loadReturns(db: Queries, run: number): Promise<PricedMember[]> {
  return rowsOf(
    db,
    sql`
      select m.position, m.ticker, m.ticker_then as "tickerThen", m.permno::float8, m.flags, m.own_return as "ownReturn",
        m.outcomes, m.benchmark, m.security, d.form, ${milliseconds('d.released_at')} as "releasedAt"
      from ${members} m join ${disclosures} d on d.id = m.disclosure where m.run = ${run}`,
  );
}

export async function benchmarksOf(db: Queries, ids: number[]): Promise<string[]> {
  const rows = await db
    .selectDistinct({ ticker: members.benchmark })
    .from(members)
    .where(inArray(members.run, ids));
  return rows.flatMap(({ ticker }) => ticker ?? []);
}

export async function dropMembers(db: Queries, run: number): Promise<void> {
  await db.execute(sql`delete from ${members} where run = ${run}`);
}
