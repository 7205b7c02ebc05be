import { and, eq, isNotNull, type SQL, sql } from 'drizzle-orm';
import { array, type Queries } from '../database.ts';
import { members, runs } from '../schema/record.ts';
import { ROUND_REQUEST } from './rounds.ts';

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
