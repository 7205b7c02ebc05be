import { and, eq, isNotNull, type SQL, sql } from 'drizzle-orm';
import { array, type Queries } from './database.ts';
import { ROUND_REQUEST } from './rounds.ts';
import type { Run } from './runs.ts';
import { members, runs } from './schema/record.ts';
import { predictions } from './schema/results.ts';

export type StoredPrediction = typeof predictions.$inferSelect;
type RoundMember = Pick<
  typeof members.$inferSelect,
  'publicId' | 'disclosure' | 'ticker' | 'origin' | 'excludedReason'
>;

/** The rows of all rounds that have one of these ids, disclosures or, if they were excluded, origins. */
export function findRoundMembers(
  db: Queries,
  {
    ids = [],
    disclosures = [],
    origins = [],
  }: { ids?: string[]; disclosures?: number[]; origins?: string[] },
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
  return db
    .select({ publicId, disclosure, ticker, origin, excludedReason })
    .from(members)
    .innerJoin(runs, and(eq(runs.id, members.run), eq(runs.request, ROUND_REQUEST)))
    .where(sql.join(matches, sql` or `));
}

/** By disclosure, the predictions of the aggregator that the run began with. */
export async function loadPredictionsOf(db: Queries, run: Run): Promise<Map<number, StoredPrediction>> {
  const rows = await db
    .select()
    .from(predictions)
    .where(
      sql`${predictions.disclosure} in (select disclosure from ${members} where run = ${run.id})
          and ${predictions.setup} = ${run.setup} and ${predictions.aggregator} is not distinct from ${run.aggregator}`,
    );
  return new Map(rows.map((row) => [row.disclosure, row]));
}
