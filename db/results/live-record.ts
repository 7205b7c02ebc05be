import { sql } from 'drizzle-orm';
import type { LivePrediction } from '../../core/evaluation/scored-row.ts';
import { type Queries, rowsOf } from '../database.ts';
import { members, runs } from '../schema/record.ts';
import { predictions, readings, tones } from '../schema/results.ts';
import { violationsOf } from './row-answers.ts';

/** Whether `p` is the prediction that the live `run` served for its member `m`. */
const IS_SERVED = sql`
  p.disclosure = m.disclosure and p.setup = run.setup and p.aggregator is not distinct from run.aggregator`;

/** The same, where it also rests on answers and on no placeholder. */
export const IS_SERVED_FROM_ANSWERS = sql`
  ${IS_SERVED} and not exists (select ${violationsOf(sql`m.disclosure`, sql`run.setup`)})`;

/** By disclosure, the first prediction that rests on answers and was stored before its return began, with its live run's target. */
export async function loadLivePredictions(db: Queries, setup: string): Promise<Map<number, LivePrediction>> {
  const rows = await rowsOf<LivePrediction & { disclosure: number }>(
    db,
    sql`
      select distinct on (p.disclosure) p.disclosure::float8, p.up, run.target
      from ${runs} run
      join ${members} m on m.run = run.id
      join ${predictions} p on ${IS_SERVED_FROM_ANSWERS} and p.sample = 'live'
      where run.kind = 'live' and run.setup = ${setup}
      order by p.disclosure, p.made_at, run.id`,
  );
  return new Map(rows.map(({ disclosure, up, target }) => [disclosure, { up, target }]));
}

/** Changes whenever a live run of the set-up is added, or gains a row, a prediction, a tone or a return. */
export function liveRecordStamp(db: Queries, setup: string): Promise<unknown> {
  return rowsOf(
    db,
    sql`
      select count(*) as rows, sum(run.pricings) as pricings, count(tone.text) as tones, max(p.made_at) as latest,
        count(p.made_at) as predictions
      from ${runs} run
      left join ${members} m on m.run = run.id
      left join ${readings} r on r.disclosure = m.disclosure and r.setup = run.setup
      left join ${tones} tone on tone.text = r.text and tone.finbert = run.finbert
      left join ${predictions} p on ${IS_SERVED}
      where run.kind = 'live' and run.setup = ${setup}`,
  );
}
