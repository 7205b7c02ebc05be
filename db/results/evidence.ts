import { type SQL, sql } from 'drizzle-orm';
import { chunksOf } from '../../core/collections.ts';
import type { Cut } from '../../core/disclosure/disclosure.ts';
import type { Panel, Reply } from '../../core/judgment/judgment.ts';
import { array, type Queries, rowsOf } from '../database.ts';
import { texts } from '../schema/record.ts';
import { answers, judgments, readings } from '../schema/results.ts';

const PAGE_ROWS = 50;

/** The words behind a scored row: its cleaned text, the part that the agents were given, and what they replied. */
export interface Evidence {
  text: string;
  input: string;
  cut: Cut;
  /** An agent has none where the disclosure lacks the part that it reads. */
  replies: Partial<Panel<Reply[]>>;
}

const PARTS: Record<keyof Evidence, SQL> = {
  text: sql`(select body from ${texts} where hash = r.text) as text`,
  input: sql`(select body from ${texts} where hash = r.input) as input`,
  cut: sql`r.cut`,
  replies: sql`(
    select coalesce(json_object_agg(j.agent, a.replies), '{}') from ${judgments} j join ${answers} a on a.key = j.answer
    where j.disclosure = r.disclosure and j.setup = r.setup) as replies`,
};

/** Each row with these parts of its evidence. They are read a few at a time, since all may not fit in memory. */
export async function* withEvidence<Row extends { disclosure: number }, Part extends keyof Evidence>(
  db: Queries,
  setup: string,
  rows: Row[],
  parts: Part[],
): AsyncGenerator<[Row, Pick<Evidence, Part>]> {
  const columns = parts.map((part) => PARTS[part]);
  for (const page of chunksOf(rows, PAGE_ROWS)) {
    const ids = page.map((row) => row.disclosure);
    const found = await rowsOf<Pick<Evidence, Part>>(
      db,
      sql`select ${sql.join(columns, sql`, `)} from unnest(${array(ids, 'bigint')}) with ordinality asked(id, place)
          left join ${readings} r on r.disclosure = asked.id and r.setup = ${setup} order by place`,
    );
    for (const [at, evidence] of found.entries()) yield [page[at] as Row, evidence];
  }
}
