import { sql } from 'drizzle-orm';
import { type Queries, rowsOf } from '../database.ts';
import { tasks, workers } from '../schema/queues.ts';
import { STARTING } from './workers.ts';

/** Every queue that has a task or a worker. It hops through the index from name to name, and reads no task. */
export async function listQueueNames(db: Queries): Promise<string[]> {
  const rows = await rowsOf<{ queue: string }>(
    db,
    sql`
      with recursive hop(queue) as (
        select min(queue) from ${tasks}
        union all
        select (select min(queue) from ${tasks} where queue > hop.queue) from hop where queue is not null
      )
      select queue from hop where queue is not null union select queue from ${workers} where queue <> ${STARTING}
      order by 1`,
  );
  return rows.map(({ queue }) => queue);
}

export interface TaskCount {
  queue: string;
  state: 'ready' | 'failed';
  count: number;
}

/** Includes the tasks of paused and cancelled runs. */
export function countTasks(db: Queries): Promise<TaskCount[]> {
  return rowsOf(db, sql`select queue, state, count(*)::int from ${tasks} group by queue, state`);
}
