import { sql } from 'drizzle-orm';
import type { RunState } from '../../core/run.ts';
import { array, type Queries, rowsOf } from '../database.ts';
import { IS_WITH_PROVIDER, tasksOf } from '../queue/tasks.ts';
import { STARTING } from '../queue/workers.ts';
import { provisionalIn } from '../results/judgments.ts';
import { workers } from '../schema/queues.ts';
import { members, runs } from '../schema/record.ts';
import { readings } from '../schema/results.ts';
import { batches } from '../schema/spending.ts';
import { RUN_IS_ACTIVE, type Run } from './runs.ts';

export interface QueueProgress {
  stage: string;
  queue: string;
  leadsToPrediction: boolean;
  /** Includes the running ones. */
  waiting: number;
  running: number;
  failed: number;
  workers: number;
  /** Live workers that no outage holds up. */
  healthyWorkers: number;
  outage: string | null;
  /** Why one of the waiting tasks failed its last try. */
  lastError: string | null;
}

export interface Failure {
  stage: string;
  cause: string;
  count: number;
}

export interface RunProgress {
  state: RunState;
  /** False when it is paused or cancelled, or the command that waited for it has ended. */
  active: boolean;
  /** Why a worker paused it. */
  halted: string | null;
  imported: boolean;
  gaps: string[];
  found: number;
  /** Includes the rows that had no words. */
  excluded: number;
  /** Rows without a prediction yet, and those of them that a failed task holds up. */
  unscored: number;
  failed: number;
  /** Rows that count as scored, with a judgment that `retry` would ask for again. */
  provisional: number;
  /** Its open batches and their requests, and the tasks that wait for those or for a batch that is yet to be sent. */
  withProvider: { batches: number; requests: number; tasks: number };
  /** The queues that hold unfinished tasks of the run. */
  queues: QueueProgress[];
  /** The commonest first. */
  failures: Failure[];
}

const LISTED_FAILURES = 20;

/** Every unfinished row has a task, so the results need no counting. One statement, so all is of one moment. */
export async function loadProgress(
  db: Queries,
  run: Run,
  rolesOfAPrediction: string[],
): Promise<RunProgress> {
  const [progress] = await rowsOf<RunProgress>(
    db,
    sql`
      with open as materialized (
        select stage, queue, state, position, split_part(stage, ':', 1) = any(${array(rolesOfAPrediction, 'text')}) as needed,
          claimed_by is not null and not_before > now() as running, ${IS_WITH_PROVIDER} as with_provider,
          case when state = 'failed' then error end as cause, case when state = 'ready' then error end as last_error
        from ${tasksOf(run)} t
      ), counted as (
        select stage, queue, needed as "leadsToPrediction", count(*) filter (where state = 'ready') as waiting,
          count(*) filter (where running) as running, count(*) filter (where state = 'failed') as failed,
          min(last_error) as "lastError"
        from open group by stage, queue, needed
      ), queues as (
        select counted.*, live.* from counted, lateral (
          select count(*) as workers, count(*) filter (where outage is null) as "healthyWorkers", min(outage) as outage
          from ${workers} w
          where (w.queue = counted.queue or w.queue = ${STARTING} and w.stage in (counted.stage, split_part(counted.stage, ':', 1)))
            and alive_until > now()) live
      ), failures as (
        select stage, cause, count(*) from open where state = 'failed'
        group by stage, cause order by count desc, stage, cause limit ${LISTED_FAILURES}
      ), held as (
        select bool_or(state = 'failed') as failed from open where needed group by position
      ), empty as (
        select count(*) from ${readings} r join ${members} m on m.disclosure = r.disclosure and m.run = ${run.id}
        where r.setup = ${run.setup} and r.text is null
      )
      select run.state, run.halted, ${RUN_IS_ACTIVE} as active, run.imported, run.gaps, found.*, unscored.*,
        (select count(*)::int from ${provisionalIn(run)} p) as provisional,
        (select json_build_object('batches', count(*), 'requests', coalesce(sum(requests), 0),
          'tasks', (select count(*) from open where with_provider)) from ${batches} where run = ${run.id}) as "withProvider",
        (select coalesce(json_agg(queues order by stage), '[]') from queues) as queues,
        (select coalesce(json_agg(failures), '[]') from failures) as failures
      from ${runs} run,
        (select count(*)::int as found, (count(excluded_reason) + (select count from empty))::int as excluded
         from ${members} where run = ${run.id}) found,
        (select count(*)::int as unscored, count(*) filter (where failed)::int as failed from held) unscored
      where run.id = ${run.id}`,
  );
  return progress as RunProgress;
}
