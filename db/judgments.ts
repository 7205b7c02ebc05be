import { type SQL, sql } from 'drizzle-orm';
import type { Agent, Answer } from '../core/judgment/judgment.ts';
import { array, insertRows, type Queries, rowsOf } from './database.ts';
import { type Subject, subjectList } from './readings.ts';
import { members, runs } from './schema/record.ts';
import { answers, judgments } from './schema/results.ts';

/** Whether the answer of the judgment `j` lacks its rationale. */
export const UNEXPLAINED = sql`exists (select from ${answers} a where a.key = j.answer and a.rationale is null)`;

/** For each question: whether the record has what its runs need, and whether any of them needs a rationale. */
export function loadNeeds(
  db: Queries,
  asked: (Subject & { key: string })[],
): Promise<{ answered: boolean; rationale: boolean }[]> {
  const keys = asked.map(({ key }) => key);
  return rowsOf(
    db,
    sql`
      select wanted.rationale,
        exists (select from ${answers} a where a.key = (${array(keys, 'text')})[position]
          and (a.rationale is not null or not wanted.rationale)) as answered
      from ${subjectList(asked)}, lateral (
        select coalesce(bool_or(run.rationales), true) as rationale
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

/** `answer` is null where the question was answered before. The first answer stands, but may gain a rationale. */
export async function storeJudgments(
  tx: Queries,
  rows: (Subject & { agent: Agent; key: string; answer: Answer | null })[],
): Promise<void> {
  const fresh = new Map<string, typeof answers.$inferInsert>();
  for (const { key, answer } of rows) {
    if (answer && typeof fresh.get(key)?.rationale !== 'string') fresh.set(key, { ...answer, key });
  }
  await insertRows(tx, answers, [...fresh.values()], sql`order by key ${LATE_RATIONALE}`);
  await insertRows(
    tx,
    judgments,
    rows.map(({ subject, setup, agent, key }) => ({ disclosure: subject, setup, agent, answer: key })),
  );
}

/** A `Panel` as JSON, with only the agents that have answered. */
export function panelOf(disclosure: SQL, setup: SQL): SQL {
  return sql`(
    select json_object_agg(j.agent, json_build_object(
      'label', a.label, 'confidence', a.confidence, 'rationale', coalesce(a.rationale, ''),
      'confidenceSource', a.confidence_source, 'probabilities', a.probabilities))
    from ${judgments} j join ${answers} a on a.key = j.answer
    where j.disclosure = ${disclosure} and j.setup = ${setup})`;
}
