import { and, desc, eq, gte, isNotNull, lte, max, min, ne, type SQL, sql } from 'drizzle-orm';
import { z } from 'zod';
import type { RoundKind } from '../../core/schedule.ts';
import { array, insertRows, type Queries, rowsOf } from '../database.ts';
import type { Run } from '../runs/runs.ts';
import { deliveries, rounds, watchedFiles } from '../schema/live.ts';
import { members, runs } from '../schema/record.ts';

export type Round = typeof rounds.$inferSelect;
type RoundTry = Pick<Round, 'kind' | 'dueAt' | 'since' | 'through' | 'tries'>;

/** The `request` of a round's run. Other live runs, such as those posted to the API, leave no signal. */
export const ROUND_REQUEST = 'round';

/** Users read this as JSON. */
export const RoundStatus = z.object({
  name: z.string().describe('Also the name of its live run, if it found anything.'),
  kind: z.string(),
  status: z.string(),
  cause: z.string().nullable(),
  started_at: z.string(),
  since: z.string().nullable().describe('The first filing date that it covers.'),
  through: z.string().nullable(),
  tries: z.int(),
  found: z.int(),
  signalled: z.int(),
  webhook: z
    .enum(['abandoned', 'pending', 'delivered'])
    .nullable()
    .describe('The worst state among its calls.'),
  webhook_error: z.string().nullable(),
});
export type RoundStatus = z.infer<typeof RoundStatus>;

/** Newest first. */
export function listRounds(db: Queries, limit: number | null): Promise<RoundStatus[]> {
  return rowsOf(
    db,
    sql`
      select r.name, r.kind,
        case when r.feed = 'reading' then 'listing'
          when r.feed = 'read' and r.signal = 'feed_failed' then 'scoring'
          when r.signal in ('complete', 'nothing_filed') and not r.written then 'incomplete'
          else coalesce(r.signal, 'scoring') end as status,
        coalesce(r.feed_cause, r.signal_cause) as cause,
        to_char(r.started_at at time zone 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"') as started_at,
        to_char(r.since, 'YYYY-MM-DD') as since, to_char(r.through, 'YYYY-MM-DD') as through, r.tries,
        (select count(*)::int from ${members} m join ${runs} run on run.id = m.run
         where run.name = r.name and run.request = ${ROUND_REQUEST}) as found,
        cardinality(r.signalled) as signalled, worst.state as webhook, worst.error as webhook_error
      from ${rounds} r left join lateral (
        select state, error from ${deliveries} d where d.round = r.id
        order by state = 'delivered', state, d.id limit 1) worst on true
      order by r.id desc limit ${limit}`,
  );
}

export async function findLatestRound(db: Queries, kind?: RoundKind): Promise<Round | undefined> {
  const [round] = await db
    .select()
    .from(rounds)
    .where(kind && eq(rounds.kind, kind))
    .orderBy(desc(rounds.id))
    .limit(1);
  return round;
}

export async function loadRound(db: Queries, id: number): Promise<Round> {
  return (await db.select().from(rounds).where(eq(rounds.id, id)))[0] as Round;
}

export async function findRunOf(db: Queries, { name }: Round): Promise<Run | undefined> {
  const [run] = await db
    .select()
    .from(runs)
    .where(and(eq(runs.name, name), eq(runs.request, ROUND_REQUEST)));
  return run;
}

/** Filing dates: the first that any round has covered, and the last that was read whole, by a nightly round or by any. */
export type Cursor = Record<'start' | 'indexed' | 'read', string | null>;

export async function loadCursor(db: Queries): Promise<Cursor> {
  const lastRead = sql`case when ${rounds.feed} = 'read' then ${rounds.through} end`;
  const [cursor] = await db
    .select({
      start: min(rounds.since),
      indexed: max(sql`case when ${rounds.kind} = 'nightly' then ${lastRead} end`),
      read: max(lastRead),
    })
    .from(rounds);
  return cursor as Cursor;
}

/**
 * Begins a try of the round called `name`, then `name-2` and so on. It takes the place of a failed try that
 * submitted nothing, so that a long outage leaves one round and one signal.
 */
export async function beginRound(db: Queries, name: string, plan: RoundTry): Promise<Round> {
  const values = {
    ...plan,
    feed: 'reading' as const,
    startedAt: new Date(),
    lookAt: null,
    signalCause: null,
  };
  const last = await findLatestRound(db, plan.kind);
  if (
    last?.name.startsWith(name) &&
    last.feed !== 'read' &&
    !(await db.$count(runs, eq(runs.name, last.name)))
  )
    return (await db.update(rounds).set(values).where(eq(rounds.id, last.id)).returning())[0] as Round;
  const [round] = await db
    .insert(rounds)
    .values({ ...values, name: await freeName(db, name) })
    .returning();
  return round as Round;
}

/** The first of `name`, `name-2` and so on that no round or run has. */
export async function freeName(db: Queries, name: string): Promise<string> {
  const like = `${name}%`;
  const taken = await rowsOf<{ name: string }>(
    db,
    sql`select name from ${runs} where name like ${like} union select name from ${rounds} where name like ${like}`,
  );
  const names = new Set(taken.map((each) => each.name));
  let free = name;
  for (let number = 2; names.has(free); number++) free = `${name}-${number}`;
  return free;
}

/** Creates or changes a round of polls, and has its signal looked at. `startedAt` always moves, for `updateRound`. */
export async function touchPollRound(db: Queries, name: string, change: Partial<Round>): Promise<void> {
  const now = new Date();
  const startedAt = sql`greatest(excluded.started_at, ${rounds.startedAt} + interval '1 ms')`;
  await db
    .insert(rounds)
    .values({
      name,
      kind: 'poll',
      dueAt: now,
      startedAt: now,
      lookAt: now,
      feed: 'read',
      tries: 1,
      ...change,
    })
    .onConflictDoUpdate({ target: rounds.name, set: { ...change, startedAt, lookAt: now } });
}

/** For each kind, when the latest round began whose signal is whole and written. */
export function findLastGoodRounds(db: Queries): Promise<{ kind: RoundKind; startedAt: Date | null }[]> {
  const isGood = sql`${rounds.signal} in ('complete', 'nothing_filed') and ${rounds.written}`;
  return db
    .select({
      kind: rounds.kind,
      startedAt: sql`max(${rounds.startedAt}) filter (where ${isGood})`.mapWith(rounds.startedAt),
    })
    .from(rounds)
    .groupBy(rounds.kind);
}

/** Whatever the try had submitted when it ended is all that its run will hold. */
export async function endTry(
  db: Queries,
  round: Round,
  ending: Pick<Round, 'feed' | 'feedCause' | 'notices'>,
): Promise<void> {
  await db
    .update(runs)
    .set({ imported: true })
    .where(and(eq(runs.name, round.name), eq(runs.request, ROUND_REQUEST)));
  await updateRound(db, round, { ...ending, lookAt: new Date() });
}

/** Says whether it did: what was learnt of one try never overwrites a later one. */
export async function updateRound(db: Queries, round: Round, change: Partial<Round>): Promise<boolean> {
  const { rowCount } = await db
    .update(rounds)
    .set(change)
    .where(
      and(eq(rounds.id, round.id), eq(rounds.startedAt, round.startedAt), eq(rounds.tries, round.tries)),
    );
  return rowCount === 1;
}

export function listReadingRounds(db: Queries): Promise<Round[]> {
  return db.select().from(rounds).where(eq(rounds.feed, 'reading'));
}

/** The rounds whose signal may still change. */
export function listOpenRounds(db: Queries, only: { dueBy?: Date; startedSince?: Date }): Promise<Round[]> {
  return db
    .select()
    .from(rounds)
    .where(
      and(
        isNotNull(rounds.lookAt),
        ne(rounds.feed, 'reading'),
        only.dueBy && lte(rounds.lookAt, only.dueBy),
        only.startedSince && gte(rounds.startedAt, only.startedSince),
      ),
    )
    .orderBy(rounds.id);
}

type RoundMember = Pick<
  typeof members.$inferSelect,
  'publicId' | 'disclosure' | 'ticker' | 'origin' | 'excludedReason'
>;

/**
 * The rows of all rounds that have one of these ids, disclosures or, if they were excluded, origins. It leaves out
 * what a cancelled round had yet to signal, so that another may take it, unless that round's aggregator is `inService`.
 */
export function findRoundMembers(
  db: Queries,
  {
    ids = [],
    disclosures = [],
    origins = [],
  }: { ids?: string[]; disclosures?: number[]; origins?: string[] },
  inService?: number | null,
): Promise<RoundMember[]> {
  const { publicId, disclosure, ticker, origin, excludedReason } = members;
  const matches = [
    sql`${publicId} = any(${array(ids, 'text')})`,
    sql`${disclosure} = any(${array(disclosures, 'bigint')})`,
    // No index serves this one, so it is asked only when there are origins.
    ...(origins.length > 0
      ? [and(isNotNull(excludedReason), sql`${origin} = any(${array(origins, 'text')})`)]
      : []),
  ] as SQL[];
  const isKept = sql`(${runs.state} <> 'cancelled' or ${excludedReason} is not null
    or ${inService !== undefined} and ${runs.aggregator} is not distinct from ${inService ?? null}
    or exists (select from ${rounds} r where r.name = ${runs.name} and ${publicId} = any(r.signalled)))`;
  return db
    .select({ publicId, disclosure, ticker, origin, excludedReason })
    .from(members)
    .innerJoin(runs, and(eq(runs.id, members.run), eq(runs.request, ROUND_REQUEST)))
    .where(and(sql`(${sql.join(matches, sql` or `)})`, isKept));
}

export async function loadFileStamps(db: Queries): Promise<Map<string, string>> {
  return new Map((await db.select().from(watchedFiles)).map(({ path, stamp }) => [path, stamp]));
}

export async function storeFileStamps(db: Queries, files: { path: string; stamp: string }[]): Promise<void> {
  const rows = files.map(({ path, stamp }) => ({ path, stamp }));
  await insertRows(db, watchedFiles, rows, sql`on conflict (path) do update set stamp = excluded.stamp`);
}
