import { inArray, type SQL, sql } from 'drizzle-orm';
import type { Agent, Answer } from '../core/judgment/judgment.ts';
import { inLockOrder, type Queries } from './database.ts';
import type { Subject } from './readings.ts';
import { answers, judgments } from './schema/results.ts';

export async function findAnswerKeys(db: Queries, keys: string[]): Promise<Set<string>> {
  const rows = await db.select({ key: answers.key }).from(answers).where(inArray(answers.key, keys));
  return new Set(rows.map(({ key }) => key));
}

/** `answer` is null where the question was answered before. The first stored answer stands. */
export async function storeJudgments(
  tx: Queries,
  rows: (Subject & { agent: Agent; key: string; answer: Answer | null })[],
): Promise<void> {
  const fresh = rows.flatMap(({ key, answer }) =>
    answer ? [{ ...answer, key, rationale: answer.rationale.replaceAll('\0', ' ') }] : [],
  );
  if (fresh.length > 0) {
    await tx
      .insert(answers)
      .values(inLockOrder(fresh, ({ key }) => key))
      .onConflictDoNothing();
  }
  await tx
    .insert(judgments)
    .values(
      rows.map(({ subject, setup, agent, key }) => ({ disclosure: subject, setup, agent, answer: key })),
    )
    .onConflictDoNothing();
}

/** A `Panel` as JSON, with only the agents that have answered. */
export function panelOf(disclosure: SQL, setup: SQL): SQL {
  return sql`(
    select json_object_agg(j.agent, json_build_object(
      'label', a.label, 'confidence', a.confidence, 'rationale', a.rationale,
      'confidenceSource', a.confidence_source, 'probabilities', a.probabilities))
    from ${judgments} j join ${answers} a on a.key = j.answer
    where j.disclosure = ${disclosure} and j.setup = ${setup})`;
}
