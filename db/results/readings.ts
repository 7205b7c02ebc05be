import { type SQL, sql } from 'drizzle-orm';
import type { Block } from '../../core/disclosure/blocks.ts';
import type { CleanText, Cut } from '../../core/disclosure/disclosure.ts';
import { hashOf } from '../../core/hash.ts';
import type { Reads } from '../../core/setup.ts';
import { array, insertRows, type Queries, rowsOf } from '../database.ts';
import { storeTexts } from '../runs/texts.ts';
import { readings } from '../schema/results.ts';

export interface Reading extends CleanText {
  /** What the agents read. */
  input: string;
  cut: Cut;
  /** What the agents with `reads` are given. A part that the text lacks has no block. */
  blocks?: Partial<Record<Reads, Block[]>>;
}

export interface ReadingHashes {
  text: string;
  input: string;
  blocks: Partial<Record<Reads, { hash: string; tokens: number }[]>> | null;
}

/** One disclosure under one set-up. */
export interface Subject {
  subject: number;
  setup: string;
}

export async function storeReadings(tx: Queries, rows: (Subject & Reading)[]): Promise<void> {
  const hashes = await storeTexts(tx, [
    ...rows.flatMap(({ text, input }) => [text, input]),
    ...rows.flatMap(({ blocks = {} }) => Object.values(blocks).flat()).map(({ text }) => text),
  ]);
  await insertRows(
    tx,
    readings,
    rows.map(({ subject, setup, text, flags, cut, blocks }, index) => ({
      disclosure: subject,
      setup,
      text: text === '' ? null : hashes[2 * index],
      input: text === '' ? null : hashes[2 * index + 1],
      flags,
      cut: { ...cut, ...(blocks && { blocks: hashesOf(blocks) }) },
    })),
  );
}

function hashesOf(blocks: NonNullable<Reading['blocks']>): ReadingHashes['blocks'] {
  return Object.fromEntries(
    Object.entries(blocks).map(([reads, list]) => [
      reads,
      list.map(({ text, tokens }) => ({ hash: hashOf(text), tokens })),
    ]),
  );
}

/** The hashes of each subject's cleaned text, input and blocks, in the subjects' order. */
export function loadReadingHashes(db: Queries, subjects: Subject[]): Promise<ReadingHashes[]> {
  return rowsOf(
    db,
    sql`select r.text, r.input, r.cut -> 'blocks' as blocks from ${subjectList(subjects)}
        left join ${readings} r using (disclosure, setup) order by position`,
  );
}

/** A table `asked(disclosure, setup, position)`. */
export function subjectList(subjects: Subject[]): SQL {
  const ids = subjects.map(({ subject }) => subject);
  const setups = subjects.map(({ setup }) => setup);
  return sql`unnest(${array(ids, 'bigint')}, ${array(setups, 'text')}) with ordinality asked(disclosure, setup, position)`;
}
