import { eq, sql } from 'drizzle-orm';
import type { LivePrediction, Served } from '../../core/evaluation/scored-row.ts';
import { type Queries, rowsOf } from '../database.ts';
import type { Run } from '../runs/runs.ts';
import { aggregators, members, runs } from '../schema/record.ts';
import { predictions } from '../schema/results.ts';

/** By disclosure, the first prediction that was stored before its return began, with its live run's target. */
export async function loadLivePredictions(db: Queries, setup: string): Promise<Map<number, LivePrediction>> {
  const rows = await rowsOf<LivePrediction & { disclosure: number }>(
    db,
    sql`
      select distinct on (p.disclosure) p.disclosure::float8, p.up, run.target
      from ${runs} run
      join ${members} m on m.run = run.id
      join ${predictions} p on p.disclosure = m.disclosure and p.setup = run.setup
        and p.aggregator is not distinct from run.aggregator and p.sample = 'live'
      where run.kind = 'live' and run.setup = ${setup}
      order by p.disclosure, p.made_at, run.id`,
  );
  return new Map(rows.map(({ disclosure, up, target }) => [disclosure, { up, target }]));
}

/** By disclosure, the predictions of the aggregator that a live run began with. */
export async function loadServed(db: Queries, run: Run): Promise<Map<number, Served>> {
  const [fit] =
    run.aggregator === null
      ? []
      : await db.select().from(aggregators).where(eq(aggregators.id, run.aggregator));
  const rows = await db
    .select()
    .from(predictions)
    .where(
      sql`${predictions.disclosure} in (select disclosure from ${members} where run = ${run.id})
          and ${predictions.setup} = ${run.setup} and ${predictions.aggregator} is not distinct from ${run.aggregator}`,
    );
  const aggregator = fit?.model ?? null;
  return new Map(rows.map(({ disclosure, sample, madeAt }) => [disclosure, { aggregator, sample, madeAt }]));
}
