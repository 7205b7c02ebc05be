import { type SQL, sql } from 'drizzle-orm';
import type { Release } from '../../core/market/returns.ts';
import type { DayTarget } from '../../core/market/target.ts';
import { NEW_YORK } from '../../core/market/time.ts';
import type { LabelCount } from '../../core/trading/label-shifts.ts';
import type { LiveRecord } from '../../core/trading/review.ts';
import { milliseconds, type Queries, rowsOf } from '../database.ts';
import { positions, sightings } from '../schema/live.ts';
import { disclosures, members, runs } from '../schema/record.ts';
import { answers, judgments, predictions } from '../schema/results.ts';
import { IS_SERVED_FROM_ANSWERS } from './live-record.ts';

/** The live runs' members, each with the prediction `p` that served it, if it has one that rests on answers. */
const LIVE_ROWS = sql`
  ${runs} run
  join ${members} m on m.run = run.id and run.kind = 'live' and m.excluded_reason is null
  left join ${predictions} p on ${IS_SERVED_FROM_ANSWERS}`;

const ROUND_DATE = sql`(run.created_at at time zone ${NEW_YORK})::date::text`;

/** The labels behind the prediction `p`. */
const LABELS = sql`
  join ${judgments} j on j.disclosure = p.disclosure and j.setup = p.setup
  join ${answers} a on a.key = j.answer and a.confidence_source <> 'violation'`;

/** A return that a row brought itself counts for no target, since its hours are unknown. */
function returnOf(target: SQL): SQL {
  return sql`case when m.own_return is null then (m.outcomes -> ${target} ->> 'value')::float8 end`;
}

export function loadSignalledPositions(db: Queries): Promise<LiveRecord['positions']> {
  return rowsOf(
    db,
    sql`select held.date::text, side, reason, ${returnOf(sql`'tradable'`)} as return
        from ${positions} held join ${members} m using (run, position) order by held.date, held.ticker`,
  );
}

export interface TimelyPrediction extends Release {
  id: string;
  ticker: string | null;
  target: DayTarget;
  up: boolean;
  return: number | null;
}

/** Those that were stored before their return began, in the order that their disclosures arrived. */
export function loadTimelyPredictions(db: Queries): Promise<TimelyPrediction[]> {
  return rowsOf(
    db,
    sql`select m.public_id as id, m.ticker, run.target, p.up, ${returnOf(sql`run.target`)} as return,
          ${milliseconds('m.released_at')} as "releasedAt", d.form, m.flags
        from ${LIVE_ROWS} join ${disclosures} d on d.id = m.disclosure
        where p.sample = 'live' order by m.disclosure, p.made_at, run.id`,
  );
}

/** What a cancelled run left unscored is no failure. */
export function loadLiveRows(db: Queries): Promise<LiveRecord['rows']> {
  return rowsOf(
    db,
    sql`select ${ROUND_DATE} as date,
          case when not 'date_only' = any(m.flags) then ${milliseconds('m.released_at')} end as "acceptedAt",
          ${milliseconds('coalesce(s.seen_at, run.created_at)')} as "seenAt",
          ${milliseconds('s.signalled_at')} as "signalledAt",
          case when p.sample is null then 'unscored' when p.sample = 'live' then 'live' else 'late' end as state
        from ${LIVE_ROWS} left join ${sightings} s on s.run = m.run and s.position = m.position
        where p.sample is not null or run.state <> 'cancelled'`,
  );
}

export function countLiveLabels(db: Queries): Promise<LiveRecord['labels']> {
  return rowsOf(
    db,
    sql`select left(${ROUND_DATE}, 7) as date, run.aggregator as version, j.agent, a.label, count(*)::int as n
        from ${LIVE_ROWS} ${LABELS} group by 1, 2, 3, 4`,
  );
}

/** Of each version that has served a live run. */
export function countTrainingLabels(db: Queries): Promise<LabelCount[]> {
  return rowsOf(
    db,
    sql`select p.aggregator as version, j.agent, a.label, count(*)::int as n from ${predictions} p ${LABELS}
        where p.sample = 'train' and p.aggregator in (select aggregator from ${runs} where kind = 'live')
        group by 1, 2, 3`,
  );
}

/** It reads no more than that many. */
export async function hasMoreLiveRows(db: Queries, than: number): Promise<boolean> {
  const beyond = await rowsOf(
    db,
    sql`select from ${runs} run, lateral (select from ${members} where run = run.id offset 0) m
        where run.kind = 'live' offset ${than} limit 1`,
  );
  return beyond.length > 0;
}
