import { sql } from 'drizzle-orm';
import type { Release } from '../../core/market/returns.ts';
import { milliseconds, type Queries, rowsOf } from '../database.ts';
import { positions, sightings } from '../schema/live.ts';
import { disclosures, members, runs } from '../schema/record.ts';
import type { LivePosition } from './positions.ts';
import { ROUND_REQUEST } from './rounds.ts';

export interface RoundRow extends Release {
  run: number;
  runName: string;
  position: number;
  signalledAt: number | null;
}

/** The rounds' rows that were released in `[from, before)` and not excluded, the latest first. */
export function loadRoundRows(db: Queries, from: number, before: number): Promise<RoundRow[]> {
  return rowsOf(
    db,
    sql`
      select m.run, run.name as "runName", m.position, ${milliseconds('m.released_at')} as "releasedAt", d.form, m.flags,
        ${milliseconds('s.signalled_at')} as "signalledAt"
      from ${runs} run, lateral (
        select * from ${members} where run = run.id and excluded_reason is null
          and released_at >= ${new Date(from)} and released_at < ${new Date(before)} offset 0) m
      join ${disclosures} d on d.id = m.disclosure
      left join ${sightings} s on s.run = m.run and s.position = m.position
      where run.request = ${ROUND_REQUEST} order by m.released_at desc, m.run desc, m.position desc`,
  );
}

export interface DayPosition extends Pick<LivePosition, 'ticker' | 'side' | 'reason' | 'cells' | 'position'> {
  /** With `position`, the row that decided it. */
  runName: string;
  updatedAt: number;
  /** From the open to the close. A return that the row brought itself is none, since its hours are unknown. */
  return: number | null;
}

/** By ticker. */
export function loadDayPositions(db: Queries, date: string): Promise<DayPosition[]> {
  return rowsOf(
    db,
    sql`
      select held.ticker, side, reason, cells, held.position, run.name as "runName",
        ${milliseconds('updated_at')} as "updatedAt",
        case when m.own_return is null then (m.outcomes #>> '{tradable,value}')::float8 end as return
      from ${positions} held join ${members} m using (run, position) join ${runs} run on run.id = m.run
      where held.date = ${date} order by held.ticker collate "C"`,
  );
}
