import { and, eq, isNull, max, sql } from 'drizzle-orm';
import type { Disclosure } from '../../core/disclosure/disclosure.ts';
import type { Outcomes } from '../../core/market/target.ts';
import { array, insertRows, type Queries, rowsOf } from '../database.ts';
import { members, runs } from '../schema/record.ts';

export type NewMember = typeof members.$inferInsert;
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
  const { ticker, tickerSource, tickerThen = null, permno, flags, ownReturn } = disclosure;
  const releasedAt = new Date(disclosure.releasedAt);
  return { ticker, tickerSource, tickerThen, providerTicker: ticker, permno, releasedAt, flags, ownReturn };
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

export async function storeOutcomes(
  db: Queries,
  run: number,
  rows: { position: number; outcomes: Outcomes }[],
  benchmark: string | null,
): Promise<void> {
  if (rows.length === 0) return;
  // First, since an import also locks the run before its members.
  await db.execute(sql`update ${runs} set pricings = pricings + 1 where id = ${run}`);
  const positions = rows.map(({ position }) => position);
  const outcomes = rows.map((row) => JSON.stringify(row.outcomes));
  await db.execute(sql`
    update ${members} m set outcomes = new.outcomes, benchmark = ${benchmark}
    from unnest(${array(positions, 'int')}, ${array(outcomes, 'jsonb')}) new(position, outcomes)
    where m.run = ${run} and m.position = new.position
      and (m.outcomes, m.benchmark) is distinct from (new.outcomes, ${benchmark})`);
}

export async function dropMembers(db: Queries, run: number): Promise<void> {
  await db.execute(sql`delete from ${members} where run = ${run}`);
}
