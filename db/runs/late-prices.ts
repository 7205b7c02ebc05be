import { sql } from 'drizzle-orm';
import { type Queries, rowsOf } from '../database.ts';
import { retryFailed } from '../queue/tasks.ts';
import { tasks } from '../schema/queues.ts';
import { disclosures, members, runs } from '../schema/record.ts';
import { RUN_IS_ACTIVE } from './runs.ts';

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

/** A failed task stands in the way of a new one for its ticker. */
export async function retryFailedPrices(db: Queries, releasedSince: Date): Promise<void> {
  await retryFailed(
    db,
    sql`
    select id from ${tasks} t where t.stage = 'prices' and t.state = 'failed' and exists (
      select from ${members} m join ${disclosures} d on d.id = m.disclosure
      where m.run = t.run and m.provider_ticker = t.spec and d.released_at >= ${releasedSince})`,
  );
}

export async function countPriceTasks(db: Queries): Promise<number> {
  const [row] = await rowsOf<{ count: number }>(
    db,
    sql`select count(*)::int from ${tasks} t join ${runs} run on run.id = t.run
        where t.stage = 'prices' and t.state = 'ready' and ${RUN_IS_ACTIVE}`,
  );
  return row?.count ?? 0;
}
