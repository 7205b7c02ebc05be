import { type SQL, sql } from 'drizzle-orm';
import type { Flag } from '../../core/disclosure/disclosure.ts';
import { whyEmpty } from '../../core/disclosure/left-out.ts';
import { NEW_YORK } from '../../core/market/time.ts';
import { array, type Queries, rowsOf } from '../database.ts';
import { tasksOf } from '../queue/tasks.ts';
import { tasks } from '../schema/queues.ts';
import { members, runs } from '../schema/record.ts';
import { readings } from '../schema/results.ts';
import { RUN_IS_ACTIVE, type Run } from './runs.ts';

/** What its owner knows a row by. */
export interface NamedRow {
  origin: string;
  ticker: string | null;
  date: string | null;
}

export type LeftOut = NamedRow & { problem: string };
export type FailedRow = NamedRow & { stages: string[]; cause: string };

/** Which of a list's rows to give. A null limit is all. */
export interface Stretch {
  limit: number | null;
  offset?: number;
}

/** Of the member `m`. */
const ROW_NAMES = sql`m.origin, coalesce(m.ticker, m.written ->> 'ticker') as ticker,
  coalesce(to_char(m.released_at at time zone ${NEW_YORK}, 'YYYY-MM-DD'), m.written ->> 'date') as date`;

function stretchOf({ limit, offset = 0 }: Stretch): SQL {
  return sql`limit ${limit} offset ${offset}`;
}

/** The rows that the run counts as excluded, in the order they were found. `isAtImport` leaves out those that cleaning found empty. */
export async function listExcluded(
  db: Queries,
  run: Run,
  stretch: Stretch & { isAtImport?: boolean },
): Promise<LeftOut[]> {
  const rows = await rowsOf<NamedRow & { reason: string | null; flags: Flag[] }>(
    db,
    sql`
      select ${ROW_NAMES}, m.excluded_reason as reason, m.flags || r.flags as flags
      from ${members} m
      left join ${readings} r on r.disclosure = m.disclosure and r.setup = ${run.setup} and r.text is null
      where m.run = ${run.id} and (m.excluded_reason is not null or r.disclosure is not null and ${!stretch.isAtImport})
      order by m.position ${stretchOf(stretch)}`,
  );
  return rows.map(({ reason, flags, ...row }) => ({ ...row, problem: reason ?? whyEmpty(flags) }));
}

/** Each row once for each cause, with the stages that failed so. Prices go by ticker, and come last. */
export function listFailed(db: Queries, run: Run, stretch: Stretch): Promise<FailedRow[]> {
  return rowsOf(
    db,
    sql`
      select coalesce(origin, 'prices') as origin, coalesce(ticker, priced) as ticker, date, stages, cause from (
        select ${ROW_NAMES}, t.*
        from (
          select case when stage <> 'prices' then position end as position, case when stage = 'prices' then spec end as priced,
            coalesce(error, 'unknown') as cause, array_agg(stage order by stage) as stages
          from ${tasksOf(run)} t where state = 'failed' group by 1, 2, 3) t
        left join ${members} m on m.run = ${run.id} and m.position = t.position) named
      order by position, priced, cause ${stretchOf(stretch)}`,
  );
}

/** The rows that these tasks are for: one for each run that wants the task. */
export function listRowsOfTasks(
  db: Queries,
  ids: number[],
): Promise<(NamedRow & { task: number; run: string })[]> {
  return rowsOf(
    db,
    sql`
      with asked as materialized (select * from ${tasks} where id = any(${array(ids, 'bigint')}))
      select t.id::float8 as task, run.name as run, ${ROW_NAMES} from asked t
      join ${members} m on m.disclosure = t.subject join ${runs} run on run.id = m.run
      where t.run is null and t.spec in (run.setup, run.finbert)
      union all
      select t.id::float8, run.name, ${ROW_NAMES} from asked t
      join ${members} m on m.run = t.run and m.position = t.subject join ${runs} run on run.id = m.run
      where t.stage <> 'prices'
      union all
      select t.id::float8, run.name, 'prices', t.spec, null from asked t join ${runs} run on run.id = t.run
      where t.stage = 'prices'
      order by 1, 2, 3`,
  );
}

/** The other active runs that want some of this run's unfinished tasks, each with how many rows of this one those are for. */
export function listSharers(db: Queries, own: Run): Promise<{ name: string; rows: number }[]> {
  return rowsOf(
    db,
    sql`
      select run.name, count(distinct t.position)::int as rows
      from ${runs} run join ${members} m on m.run = run.id
      join ${tasksOf(own)} t on t.run is null and t.subject = m.disclosure and t.state = 'ready'
      where run.id <> ${own.id} and t.spec in (run.setup, run.finbert) and ${RUN_IS_ACTIVE}
      group by run.id order by run.id`,
  );
}
