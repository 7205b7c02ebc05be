import { and, eq, inArray } from 'drizzle-orm';
import { alias } from 'drizzle-orm/pg-core';
import type { Agent, Reply } from '../../core/judgment/judgment.ts';
import type { Queries } from '../database.ts';
import { texts } from '../schema/record.ts';
import { answers, judgments, readings } from '../schema/results.ts';

/** Each disclosure's cleaned text, and what the agents read of it. */
export async function loadReadTexts(
  db: Queries,
  setup: string,
  disclosures: number[],
): Promise<Map<number, { text: string; input: string }>> {
  const inputs = alias(texts, 'inputs');
  const rows = await db
    .select({ disclosure: readings.disclosure, text: texts.body, input: inputs.body })
    .from(readings)
    .innerJoin(texts, eq(texts.hash, readings.text))
    .innerJoin(inputs, eq(inputs.hash, readings.input))
    .where(and(eq(readings.setup, setup), inArray(readings.disclosure, disclosures)));
  return new Map(rows.map(({ disclosure, ...read }) => [disclosure, read]));
}

export async function loadReplies(
  db: Queries,
  setup: string,
  disclosures: number[],
): Promise<Map<number, Partial<Record<Agent, Reply[]>>>> {
  const rows = await db
    .select({ disclosure: judgments.disclosure, agent: judgments.agent, replies: answers.replies })
    .from(judgments)
    .innerJoin(answers, eq(answers.key, judgments.answer))
    .where(and(eq(judgments.setup, setup), inArray(judgments.disclosure, disclosures)));
  const panels = new Map<number, Partial<Record<Agent, Reply[]>>>();
  for (const { disclosure, agent, replies } of rows)
    panels.set(disclosure, { ...panels.get(disclosure), [agent]: replies });
  return panels;
}
