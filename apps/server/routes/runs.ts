import { z } from 'zod';
import type { Database } from '../../../db/database.ts';
import { listLiveWorkers } from '../../../db/queue/workers.ts';
import { pageOfRuns } from '../../../db/runs/run-pages.ts';
import { findRun } from '../../../db/runs/runs.ts';
import type { RecentStatuses } from '../../operations/runs/recent-statuses.ts';
import { workerStatus } from '../../operations/runs/status.ts';
import { steer } from '../../operations/runs/steer.ts';
import { NextCursor, pageOf, pagingQuery, placeIn, Serial } from '../paging.ts';
import { type Route, route } from '../route.ts';
import { RunKind, RunStatus, Stage } from '../shapes.ts';

const Worker = z.object({
  host: z.string(),
  stage: Stage,
  queue: z.string(),
  model: z.string().nullable(),
  device: z.string().nullable(),
  per_second: z.number(),
  outage: z.string().nullable(),
});

export const SteeringAddress = z.object({
  name: z.string(),
  action: z.enum(['pause', 'resume', 'cancel', 'retry']),
});

export function runRoutes(db: Database, statuses: RecentStatuses): Route[] {
  return [
    route({
      name: 'listRuns',
      method: 'get',
      path: '/runs',
      summary: 'The status of backfills and other runs, newest first',
      query: z.strictObject({ kind: RunKind.optional(), ...pagingQuery(10, 50) }),
      reply: z.object({ runs: z.array(RunStatus), next_cursor: NextCursor }),
      async handle({ query: { kind, limit, cursor } }) {
        const rows = await pageOfRuns(db, {
          kinds: kind && [kind],
          before: placeIn(cursor, Serial),
          limit: limit + 1,
        });
        const { page, next_cursor } = pageOf(rows, limit, ({ id }) => id);
        return { runs: await Promise.all(page.map((run) => statuses.recent(run))), next_cursor };
      },
    }),
    route({
      name: 'getRun',
      method: 'get',
      path: '/runs/{name}',
      summary: "One run's status",
      params: z.object({ name: z.string() }),
      reply: RunStatus,
      handle: async ({ params }) => statuses.recent(await findRun(db, params.name)),
    }),
    route({
      name: 'steerRun',
      method: 'post',
      path: '/runs/{name}/{action}',
      summary: 'Pause, resume, cancel or retry a run',
      params: SteeringAddress,
      reply: z.object({ message: z.string() }),
      handle: async ({ params }) => ({
        message: await steer(db, await findRun(db, params.name), params.action),
      }),
    }),
    route({
      name: 'listWorkers',
      method: 'get',
      path: '/workers',
      summary: 'The live workers, once for each queue that they serve',
      reply: z.object({ workers: z.array(Worker) }),
      handle: async () => ({ workers: (await listLiveWorkers(db, { orStarting: true })).map(workerStatus) }),
    }),
  ];
}
