import { sql } from 'drizzle-orm';
import type { Stage } from '../core/stage.ts';
import { type Queries, rowsOf } from './database.ts';
import type { Run } from './runs.ts';
import { members, predictions, readings, runs, tasks, tones, workers } from './schema.ts';
import { TASK_SERVES_RUN } from './tasks.ts';

export interface QueueProgress {
  stage: Stage;
  waiting: number;
  running: number;
  failed: number;
  /** The cause of one of the failed tasks. */
  failure: string | null;
  /** Live workers that no outage holds up. */
  healthyWorkers: number;
  outage: string | null;
}

export interface RunProgress {
  members: number;
  read: number;
  empty: number;
  scored: number;
  toned: number;
  /** The queues that hold unfinished tasks of the run. */
  queues: QueueProgress[];
}

/** One statement, so the counts and the tasks are of the same moment. */
export async function loadProgress(db: Queries, run: Run): Promise<RunProgress> {
  const [progress] = await rowsOf<RunProgress>(
    db,
    sql`
      with open as (
        select t.stage, t.queue,
          count(*) filter (where t.state = 'ready') as waiting,
          count(*) filter (where t.claimed_by is not null and t.not_before > now()) as running,
          count(*) filter (where t.state = 'failed') as failed,
          min(t.error) filter (where t.state = 'failed') as failure
        from ${tasks} t, ${members} m, ${runs} run where run.id = ${run.id} and ${TASK_SERVES_RUN}
        group by t.stage, t.queue
      ), queues as (
        select open.*, live.* from open, lateral (
          select count(*) filter (where outage is null) as "healthyWorkers", min(outage) as outage
          from ${workers} w where w.queue = open.queue and alive_until > now()) live
      )
      select count(*)::int as members, count(r.disclosure)::int as read,
        (count(r.disclosure) - count(r.text))::int as empty,
        count(p.disclosure)::int as scored, count(tone.text)::int as toned,
        (select coalesce(json_agg(queues order by stage), '[]') from queues) as queues
      from ${members} m
      left join ${readings} r on r.disclosure = m.disclosure and r.setup = ${run.setup}
      left join ${predictions} p on p.disclosure = m.disclosure and p.setup = ${run.setup} and p.aggregator is null
      left join ${tones} tone on tone.text = r.text and tone.finbert = ${run.finbert}
      where m.run = ${run.id} and m.disclosure is not null`,
  );
  return progress as RunProgress;
}
