import { and, eq, isNotNull, type SQL, sql } from 'drizzle-orm';
import { array, type Queries, rowsOf } from './database.ts';
import { watchedFiles } from './live-schema.ts';
import { RUN_IS_ACTIVE, type Run } from './runs.ts';
import { members, predictions, runs, tasks } from './schema.ts';

export type StoredPrediction = typeof predictions.$inferSelect;
type LiveMember = Pick<
  typeof members.$inferSelect,
  'publicId' | 'disclosure' | 'ticker' | 'origin' | 'excludedReason'
>;

/** The rows of all live runs that have one of these ids, disclosures or, if they were excluded, origins. */
export function findLiveMembers(
  db: Queries,
  {
    ids = [],
    disclosures = [],
    origins = [],
  }: { ids?: string[]; disclosures?: number[]; origins?: string[] },
): Promise<LiveMember[]> {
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
    .innerJoin(runs, and(eq(runs.id, members.run), eq(runs.kind, 'live')))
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

/** Workers leave alone a run whose command has ended. Once it is finished, they may fetch its late prices. */
export async function freeFinishedRuns(db: Queries): Promise<void> {
  await db.execute(sql`
    update ${runs} run set attended_until = null
    where run.attended_until <= now() and run.imported and run.pricing is not null
      and not exists (select from ${tasks} t where t.run = run.id and t.state = 'ready' and t.stage <> 'prices')
      and not exists (
        select from ${tasks} t join ${members} m on m.disclosure = t.subject
        where m.run = run.id and t.run is null and t.state = 'ready' and t.spec in (run.setup, run.finbert))`);
}

export async function countPriceTasks(db: Queries): Promise<number> {
  const [row] = await rowsOf<{ count: number }>(
    db,
    sql`select count(*)::int from ${tasks} t join ${runs} run on run.id = t.run
        where t.stage = 'prices' and t.state = 'ready' and ${RUN_IS_ACTIVE}`,
  );
  return row?.count ?? 0;
}

export async function loadFileStamps(db: Queries): Promise<Map<string, string>> {
  return new Map((await db.select().from(watchedFiles)).map(({ path, stamp }) => [path, stamp]));
}

export async function storeFileStamps(db: Queries, files: { path: string; stamp: string }[]): Promise<void> {
  await db.execute(sql`
    insert into ${watchedFiles} select path, stamp
    from json_populate_recordset(null::${watchedFiles}, ${JSON.stringify(files.map(({ path, stamp }) => ({ path, stamp })))})
    on conflict (path) do update set stamp = excluded.stamp`);
}
