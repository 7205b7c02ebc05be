import { z } from 'zod';
import { Day } from '../../../core/setting.ts';
import type { Database } from '../../../db/database.ts';
import { listRounds, RoundStatus } from '../../../db/live/rounds.ts';
import { listLiveWorkers } from '../../../db/queue/workers.ts';
import { findRun, pageOfRuns } from '../../../db/runs/runs.ts';
import type { Intake } from '../../operations/runs/intake.ts';
import { DatedStatus, type RecentStatuses } from '../../operations/runs/recent-statuses.ts';
import { Ledger, ledgerOf } from '../../operations/runs/spending.ts';
import { WorkerStatus, workerStatus } from '../../operations/runs/status.ts';
import { steer } from '../../operations/runs/steer.ts';
import { CostLimit } from '../../runtime/settings/spending.ts';
import { NextCursor, pageOf, pagingQuery, placeIn, Serial } from '../paging.ts';
import { type Route, route } from '../route.ts';

export const SteeringAddress = z.object({
  name: z.string(),
  action: z.enum(['pause', 'resume', 'cancel', 'retry']),
});

export const NewLimit = z.strictObject({
  max_cost: CostLimit.describe("For `resume`: the run's new limit in dollars, or `none`."),
});

export function runRoutes(db: Database, statuses: RecentStatuses, intake: Intake): Route[] {
  return [
    route({
      name: 'listRuns',
      method: 'get',
      path: '/runs',
      summary: 'The status of backfills and other runs, newest first',
      query: z.strictObject({ kind: DatedStatus.shape.kind.optional(), ...pagingQuery(10, 50) }),
      reply: z.object({ runs: z.array(DatedStatus), next_cursor: NextCursor }),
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
      reply: DatedStatus,
      handle: async ({ params }) => statuses.recent(await findRun(db, params.name)),
    }),
    route({
      name: 'steerRun',
      method: 'post',
      path: '/runs/{name}/{action}',
      summary: 'Pause, resume, cancel or retry a run',
      params: SteeringAddress,
      query: NewLimit,
      reply: z.object({ message: z.string() }),
      handle: async ({ params, query }) => ({
        message: await steer(db, await findRun(db, params.name), params.action, {
          maxCost: query.max_cost,
          listAgain: (run) => intake.listAgain(run),
        }),
      }),
    }),
    route({
      name: 'getSpending',
      method: 'get',
      path: '/spending',
      summary: 'Tokens and dollars by day, run and model',
      query: z.strictObject({ run: z.string(), from: Day, to: Day }).partial(),
      reply: Ledger,
      handle: ({ query }) => ledgerOf(db, query),
    }),
    route({
      name: 'listWorkers',
      method: 'get',
      path: '/workers',
      summary: 'The live workers, once for each queue that they serve',
      reply: z.object({ workers: z.array(WorkerStatus) }),
      handle: async () => ({ workers: (await listLiveWorkers(db, { orStarting: true })).map(workerStatus) }),
    }),
    route({
      name: 'listRounds',
      method: 'get',
      path: '/rounds',
      summary: "The scheduler's latest rounds, newest first",
      query: z.strictObject({ limit: pagingQuery(20, 500).limit }),
      reply: z.object({ rounds: z.array(RoundStatus) }),
      handle: async ({ query }) => ({ rounds: await listRounds(db, query.limit) }),
    }),
  ];
}
