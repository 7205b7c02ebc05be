import { sql } from 'drizzle-orm';
import { type Queries, rowsOf } from '../database.ts';
import { members } from '../schema/record.ts';

const LISTED_REASONS = 20;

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
