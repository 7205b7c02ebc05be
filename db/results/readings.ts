import { type SQL, sql } from 'drizzle-orm';
import type { CleanText, Cut } from '../../core/disclosure/disclosure.ts';
import { array, insertRows, type Queries, rowsOf } from '../database.ts';
import { storeTexts } from '../runs/texts.ts';
import { readings } from '../schema/results.ts';

export interface Reading extends CleanText {
  /** What the agents read. */
  input: string;
  cut: Cut;
}

/** One disclosure under one set-up. */
export interface Subject {
  subject: number;
  setup: string;
}

export async function storeReadings(tx: Queries, rows: (Subject & Reading)[]): Promise<void> {
  const hashes = await storeTexts(
    tx,
    rows.flatMap(({ text, input }) => [text, input]),
  );
  await insertRows(
    tx,
    readings,
    rows.map(({ subject, setup, text, flags, cut }, index) => ({
      disclosure: subject,
      setup,
      text: text === '' ? null : hashes[2 * index],
      input: text === '' ? null : hashes[2 * index + 1],
      flags,
      cut,
    })),
  );
}

/** The hashes of each subject's cleaned text and input, in the subjects' order. */
export function loadReadingHashes(
  db: Queries,
  subjects: Subject[],
): Promise<{ text: string; input: string }[]> {
  return rowsOf(
    db,
    sql`select r.text, r.input from ${subjectList(subjects)}
        left join ${readings} r using (disclosure, setup) order by position`,
  );
}

/** A table `asked(disclosure, setup, position)`. */
export function subjectList(subjects: Subject[]): SQL {
  const ids = subjects.map(({ subject }) => subject);
  const setups = subjects.map(({ setup }) => setup);
  return sql`unnest(${array(ids, 'bigint')}, ${array(setups, 'text')}) with ordinality asked(disclosure, setup, position)`;
}
