import { z } from 'zod';
import type { Database } from '../../../db/database.ts';
import { AggregatorVersion, aggregatorVersions } from '../../operations/models/aggregators.ts';
import { promote, rollBack, type Serving, UnmetCondition } from '../../operations/models/promotion.ts';
import { Refusal } from '../failures.ts';
import { type Route, route } from '../route.ts';

export const VersionAddress = z.object({ version: z.coerce.number().int().positive() });

export const Expectation = z.strictObject({
  if_in_service: z
    .string()
    .regex(/^\d{1,9}$/, 'must be a version, or 0 for the confidence vote')
    .transform(Number)
    .optional()
    .describe('Answer 409 unless this version is in service now; 0 is the confidence vote.'),
});

export const PromotionQuery = Expectation.extend({
  strict: z.enum(['true', 'false']).optional().describe('Answer 409 if there is any warning.'),
});

const InService = z.object({
  in_service: z.int().nullable().describe('Null: live runs use the confidence vote.'),
  warnings: z.array(z.string()).describe('What is amiss with the version that is now in service.'),
});

export function aggregatorRoutes(db: Database): Route[] {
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
      query: PromotionQuery,
      reply: InService,
      handle: ({ params, query }) =>
        replyTo(
          promote(db, params.version, { ifInService: query.if_in_service, strict: query.strict === 'true' }),
        ),
    }),
    route({
      name: 'rollBackAggregator',
      method: 'post',
      path: '/aggregators/rollback',
      summary: 'Go back to the aggregator that was in service before',
      query: Expectation,
      reply: InService,
      handle: ({ query }) => replyTo(rollBack(db, { ifInService: query.if_in_service })),
    }),
  ];
}

async function replyTo(change: Promise<Serving>): Promise<z.input<typeof InService>> {
  const { aggregator, warnings } = await change.catch((error) => {
    throw error instanceof UnmetCondition ? new Refusal(409, error.message) : error;
  });
  return { in_service: aggregator?.id ?? null, warnings };
}
