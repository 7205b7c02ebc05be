import { and, eq, inArray, isNull, max, sql } from 'drizzle-orm';
import type { Disclosure } from '../../core/disclosure/disclosure.ts';
import { type Outcome, type Outcomes, TARGETS } from '../../core/market/target.ts';
import { sameTicker } from '../../core/market/ticker.ts';
import { array, insertRows, type Queries, rowsOf } from '../database.ts';
import { disclosures, members, runs } from '../schema/record.ts';

const LISTED_REASONS = 20;
/** From the outcome that tells least to the one that has a return. Any other reason tells nothing. */
const KNOWLEDGE: Outcome['reason'][] = ['missing_price', 'suspected_split', null];

/** A row's returns, and the ticker behind their benchmark returns. */
export interface Returns {
  outcomes: Outcomes;
  benchmark: string | null;
}

export type NewMember = typeof members.$inferInsert;
type PricedMember = Pick<
  Disclosure,
  'ticker' | 'tickerThen' | 'permno' | 'flags' | 'ownReturn' | 'form' | 'releasedAt'
> &
  Pick<typeof members.$inferSelect, 'position' | 'outcomes' | 'benchmark'>;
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

export async function countMembers(db: Queries, run: number): Promise<number> {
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
  rows: { position: number; outcomes: Outcomes }[],
  benchmark: string | null,
  replace = false,
): Promise<void> {
  if (rows.length === 0) return;
  // First, since an import also locks the run before its members.
  await tx.execute(sql`update ${runs} set pricings = pricings + 1 where id = ${run}`);
  const found = new Map(rows.map(({ position, outcomes }) => [position, outcomes]));
  const stored = await tx
    .select({ position: members.position, outcomes: members.outcomes, benchmark: members.benchmark })
    .from(members)
    .where(and(eq(members.run, run), sql`position = any(${array([...found.keys()], 'int')})`));
  const merged = stored.map(({ position, outcomes, benchmark: itsBenchmark }) => {
    const fresh = { outcomes: found.get(position) as Outcomes, benchmark };
    const kept = outcomes && !replace ? filledIn({ outcomes, benchmark: itsBenchmark }, fresh) : fresh;
    return { position, ...kept };
  });
  await tx.execute(sql`
    update ${members} m set outcomes = new.outcomes, benchmark = new.benchmark
    from json_to_recordset(${JSON.stringify(merged)}) new(position int, outcomes jsonb, benchmark text)
    where m.run = ${run} and m.position = new.position
      and (m.outcomes, m.benchmark) is distinct from (new.outcomes, new.benchmark)`);
}

/** The first's returns, with its gaps filled from the second's. Returns of two benchmarks are never mixed. */
export function filledIn(first: Returns, second: Returns): Returns {
  const benchmark = first.benchmark ?? second.benchmark;
  const sources = [first, second].filter((each) => sameTicker(each.benchmark ?? '', benchmark ?? ''));
  const outcomes = { ...first.outcomes };
  for (const target of TARGETS) {
    const [kept, offered] = [first.outcomes[target], second.outcomes[target]];
    const own = KNOWLEDGE.indexOf(offered.reason) > KNOWLEDGE.indexOf(kept.reason) ? offered : kept;
    const market = sources
      .map((each) => each.outcomes[target])
      .find((each) => each.date === own.date && each.benchmark !== null);
    outcomes[target] = { ...own, benchmark: market?.benchmark ?? null };
  }
  return { outcomes, benchmark };
}

/** What prices need to know of each of the run's disclosures, and the returns that it has. */
export function loadReturns(db: Queries, run: number): Promise<PricedMember[]> {
  return rowsOf(
    db,
    sql`
      select m.position, m.ticker, m.ticker_then as "tickerThen", m.permno::float8, m.flags, m.own_return as "ownReturn",
        m.outcomes, m.benchmark, d.form, (extract(epoch from d.released_at) * 1000)::float8 as "releasedAt"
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

export interface Exclusion {
  reason: string;
  count: number;
  /** Of the first such row. */
  origin: string;
}

/** Why rows of a run were left out as they were read, the commonest reason first. */
export function listExclusions(db: Queries, run: number): Promise<Exclusion[]> {
  return rowsOf(
    db,
    sql`
      select excluded_reason as reason, count(*)::int, (array_agg(origin order by position))[1] as origin
      from ${members} where run = ${run} and excluded_reason is not null
      group by 1 order by 2 desc, min(position) limit ${LISTED_REASONS}`,
  );
}
