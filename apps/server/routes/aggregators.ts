import { z } from 'zod';
import type { Queries } from '../../../db/database.ts';
import { promoteAggregator, rollBackPromotion } from '../../../db/results/aggregators.ts';
import { AggregatorVersion, aggregatorVersions } from '../../operations/models/aggregators.ts';
import { type Route, route } from '../route.ts';

export const VersionAddress = z.object({ version: z.coerce.number().int().positive() });

const InService = z.object({
  in_service: z.int().nullable().describe('Null: live runs use the confidence vote.'),
});

export function aggregatorRoutes(db: Queries): Route[] {
  return [
    route({
      name: 'listAggregators',
      method: 'get',
      path: '/aggregators',
      summary: 'The stored aggregators, newest first',
      reply: z.object({ aggregators: z.array(AggregatorVersion) }),
      handle: async () => ({ aggregators: await aggregatorVersions(db) }),
    }),
    route({
      name: 'promoteAggregator',
      method: 'post',
      path: '/aggregators/{version}/promote',
      summary: 'Put an aggregator in service, for live runs from now on',
      params: VersionAddress,
      reply: InService,
      handle: async ({ params }) => ({ in_service: (await promoteAggregator(db, params.version)).id }),
    }),
    route({
      name: 'rollBackAggregator',
      method: 'post',
      path: '/aggregators/rollback',
      summary: 'Go back to the aggregator that was in service before',
      reply: InService,
      handle: async () => ({ in_service: (await rollBackPromotion(db))?.id ?? null }),
    }),
  ];
}
