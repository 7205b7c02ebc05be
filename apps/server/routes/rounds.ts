import { z } from 'zod';
import type { Queries } from '../../../db/database.ts';
import { listRounds } from '../../../db/live/rounds.ts';
import { pagingQuery } from '../paging.ts';
import { type Route, route } from '../route.ts';

const Round = z.object({
  name: z.string().describe('Also the name of its live run, if it found anything.'),
  kind: z.string(),
  status: z.string(),
  cause: z.string().nullable(),
  started_at: z.string(),
  since: z.string().nullable().describe('The first filing date that it covers.'),
  through: z.string().nullable(),
  tries: z.int(),
  found: z.int(),
  signalled: z.int(),
  webhook: z.enum(['abandoned', 'pending', 'delivered']).nullable(),
  webhook_error: z.string().nullable(),
});

export function roundRoutes(db: Queries): Route[] {
  return [
    route({
      name: 'listRounds',
      method: 'get',
      path: '/rounds',
      summary: "The scheduler's latest rounds, newest first",
      query: z.strictObject({ limit: pagingQuery(20, 500).limit }),
      reply: z.object({ rounds: z.array(Round) }),
      handle: async ({ query }) => ({ rounds: await listRounds(db, query.limit) }),
    }),
  ];
}
