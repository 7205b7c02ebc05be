import { type SQL, sql } from 'drizzle-orm';
import type { Agent, Answer } from '../../core/judgment/judgment.ts';
import type { View } from '../../core/judgment/views.ts';
import { JUDGE } from '../../core/panel/agent-names.ts';
import { array, insertRows, type Queries, rowsOf } from '../database.ts';
import { members, runs } from '../schema/record.ts';
import { answers, judgments, predictions } from '../schema/results.ts';
import { type Subject, subjectList } from './readings.ts';

/** Whether the answer of the judgment `j` lacks its rationale. */
export const UNEXPLAINED = sql`exists (select from ${answers} a where a.key = j.answer and a.rationale is null)`;

const PROVISIONAL = '-provisional';
const IS_PROVISIONAL = sql.raw(`answer like '%${PROVISIONAL}'`);

/** A table of the run's disclosures that have a judgment which `retry` would ask for again. */
export function provisionalIn(run: { id: number; setup: string }): SQL {
  return sql`(
    select distinct m.disclosure from ${judgments} j join ${members} m on m.disclosure = j.disclosure
    where m.run = ${run.id} and j.setup = ${run.setup} and ${IS_PROVISIONAL})`;
}

/** Each such disclosure, with the names of the other runs, live ones aside, that rest on the same judgments. */
export function findProvisional(
  db: Queries,
  run: { id: number; setup: string },
): Promise<{ disclosure: number; sharedWith: string[] }[]> {
  return rowsOf(
    db,
    sql`
      select p.disclosure::float8, array(
        select distinct other.name from ${members} m join ${runs} other on other.id = m.run
        where m.disclosure = p.disclosure and other.setup = ${run.setup} and other.id <> ${run.id}
          and other.kind <> 'live') as "sharedWith"
      from ${provisionalIn(run)} p order by 1`,
  );
}

/** Takes back these disclosures' provisional judgments, with the judge's and the predictions that were made from them. */
export async function dropProvisional(tx: Queries, setup: string, disclosures: number[]): Promise<void> {
  await tx.execute(sql`
    with dropped as (
      delete from ${judgments}
      where setup = ${setup} and disclosure = any(${array(disclosures, 'bigint')}) and ${IS_PROVISIONAL}
      returning disclosure
    ), judged as (
      delete from ${judgments} where setup = ${setup} and agent = ${JUDGE} and disclosure in (select disclosure from dropped))
    delete from ${predictions} where setup = ${setup} and disclosure in (select disclosure from dropped)`);
}

/** For each question: whether the record has what its runs need, or a placeholder, and whether a run or the judge needs a rationale. */
export function loadNeeds(
  db: Queries,
  asked: (Subject & { key: string | null; isJudged: boolean })[],
): Promise<
  { answered: boolean; hasLabel: boolean; askedInVain: boolean; rationale: boolean; isLive: boolean }[]
> {
  const keys = asked.map(({ key }) => key ?? '');
  const judged = asked.map(({ isJudged }) => Number(isJudged));
  return rowsOf(
    db,
    sql`
      select wanted.rationale, wanted."isLive",
        exists (select from ${answers} a where a.key = question.key
          and (a.rationale is not null or not wanted.rationale)) as answered,
        exists (select from ${answers} where key = question.key) as "hasLabel",
        exists (select from ${answers} where key = question.key || ${PROVISIONAL}) as "askedInVain"
      from ${subjectList(asked)}
      join unnest(${array(keys, 'text')}, ${array(judged, 'bigint')})
        with ordinality question(key, judged, position) using (position), lateral (
        select question.judged = 1 or coalesce(bool_or(run.rationales or m.rationales), true) as rationale,
          coalesce(bool_or(run.kind = 'live'), false) as "isLive"
        from ${members} m join ${runs} run on run.id = m.run
        where m.disclosure = asked.disclosure and run.setup = asked.setup) wanted
      order by position`,
  );
}

/** The run's disclosures that were judged without a rationale. */
export async function findUnexplained(db: Queries, run: { id: number; setup: string }): Promise<number[]> {
  const rows = await rowsOf<{ disclosure: number }>(
    db,
    sql`select distinct m.disclosure::float8 from ${members} m
        join ${judgments} j on j.disclosure = m.disclosure and j.setup = ${run.setup}
        where m.run = ${run.id} and ${UNEXPLAINED} order by 1`,
  );
  return rows.map(({ disclosure }) => disclosure);
}

// A server may change its mind, and a rationale for another label would explain nothing.
const LATE_RATIONALE = sql`on conflict (key) do update set
  rationale = case when excluded.label = answers.label then excluded.rationale else '' end,
  replies = (left(answers.replies::text, -1) || ',' || substr(excluded.replies::text, 2))::json
  where answers.rationale is null and excluded.rationale is not null`;

/** The first answer stands, but may gain a rationale. */
export async function storeAnswers(
  db: Queries,
  rows: { key: string | null; answer: Answer | null }[],
): Promise<void> {
  const fresh = new Map<string, typeof answers.$inferInsert>();
  for (const { key, answer } of rows) {
    if (key && answer && typeof fresh.get(key)?.rationale !== 'string')
      fresh.set(key, { ...answer, key } as typeof answers.$inferInsert);
  }
  await insertRows(db, answers, [...fresh.values()], sql`order by key ${LATE_RATIONALE}`);
}

export async function loadAnswers(db: Queries, keys: string[]): Promise<Map<string, Answer>> {
  if (keys.length === 0) return new Map();
  const rows = await db
    .select()
    .from(answers)
    .where(sql`key = any(${array(keys, 'text')})`);
  return new Map(rows.map(({ key, createdAt: _, ...answer }) => [key, answer]));
}

/** `answer` is null where the question was answered before, and `key` where the disclosure lacks the agent's part. */
export async function storeJudgments(
  tx: Queries,
  judged: (Subject & { agent: Agent; key: string | null; answer: Answer | null })[],
): Promise<void> {
  const rows = judged.map((row) =>
    row.answer?.confidenceSource === 'violation' ? { ...row, key: row.key + PROVISIONAL } : row,
  );
  await storeAnswers(tx, rows);
  await insertRows(
    tx,
    judgments,
    rows.map(({ subject, setup, agent, key }) => ({ disclosure: subject, setup, agent, answer: key })),
  );
}

/** In their order, the view of each of these voters that has a judgment. It is null for a placeholder. */
export async function loadViews(
  db: Queries,
  { subject, setup }: Subject,
  voters: Agent[],
): Promise<(View | null)[]> {
  const rows = await rowsOf<View & { isSaid: boolean | null }>(
    db,
    sql`select j.agent, a.label, coalesce(a.rationale, '') as rationale, a.confidence_source <> 'violation' as "isSaid"
        from unnest(${array(voters, 'text')}) with ordinality voter(agent, position)
        join ${judgments} j on j.disclosure = ${subject} and j.setup = ${setup} and j.agent = voter.agent
        left join ${answers} a on a.key = j.answer order by position`,
  );
  return rows.map(({ isSaid, ...view }) => (isSaid ? view : null));
}
