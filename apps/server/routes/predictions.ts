import { z } from 'zod';
import { AGGREGATORS, methodOf, thresholdOf } from '../../../core/aggregator/aggregator.ts';
import { PARTS } from '../../../core/evaluation/split.ts';
import { byAgent, LABELS } from '../../../core/judgment/judgment.ts';
import { formatNewYork } from '../../../core/market/time.ts';
import { flagsWhenFound } from '../../../core/market/windows.ts';
import { direction } from '../../../core/report/names.ts';
import type { Queries } from '../../../db/database.ts';
import {
  type PredictionFilter,
  type PredictionRow,
  pageOfPredictions,
} from '../../../db/results/prediction-pages.ts';
import { predictionFilter } from '../filters.ts';
import { NextCursor, pageOf, pagingQuery } from '../paging.ts';
import { type Route, route } from '../route.ts';
import { Day, Target, Ticker } from '../shapes.ts';

const Sample = z.enum([...PARTS, 'later', 'live']);

const Query = z.strictObject({
  run: z.string().optional().describe("A run's name."),
  id: z
    .string()
    .regex(/^[^\0]*$/)
    .optional()
    .describe("An accession number, or a row's own id."),
  ticker: Ticker.optional(),
  from: Day.optional().describe('The first release date, in New York.'),
  to: Day.optional().describe('The last release date, in New York.'),
  sample: Sample.optional(),
  aggregator: z
    .string()
    .regex(/^(vote|[1-9]\d{0,8})$/, 'must be a version, or vote')
    .optional()
    .describe('A version, or `vote`.'),
  ...pagingQuery(100, 500),
});

const Judgment = z
  .object({ label: z.enum(LABELS), confidence: z.number(), rationale: z.string() })
  .meta({ id: 'Judgment' });

const Prediction = z
  .object({
    id: z.string(),
    ticker: z.string().nullable(),
    released_at: z.string(),
    probability: z.number().nullable().describe('That the return is above 0. A vote has none.'),
    prediction: z.enum(['up', 'down']),
    method: z.enum([...AGGREGATORS, 'confidence_vote']),
    threshold: z.number().nullable().describe('The probability above which the prediction is up.'),
    aggregator: z.int().nullable().describe('Its version; null for the vote.'),
    target: Target,
    sample: Sample.describe(
      'train and dev rows were fitted, and are no forecasts; only live was stored before its return began.',
    ),
    made_at: z.string(),
    run: z.string(),
    accession: z.string().nullable(),
    form: z.string().nullable(),
    items: z.array(z.string()),
    flags: z.array(z.string()),
    judgments: z.object(byAgent(() => Judgment)),
  })
  .meta({ id: 'Prediction' });

export function predictionRoutes(db: Queries): Route[] {
  return [
    route({
      name: 'listPredictions',
      method: 'get',
      path: '/predictions',
      summary: 'Stored predictions, the latest release first',
      query: Query,
      reply: z.object({ predictions: z.array(Prediction), next_cursor: NextCursor }),
      async handle({ query }) {
        const rows = await pageOfPredictions(db, await filterOf(db, query), query.limit + 1);
        const { page, next_cursor } = pageOf(rows, query.limit, ({ place }) => place);
        return { predictions: page.map(predictionOf), next_cursor };
      },
    }),
  ];
}

async function filterOf(db: Queries, query: z.output<typeof Query>): Promise<PredictionFilter> {
  const { id, ticker, sample, aggregator } = query;
  return {
    ...(await predictionFilter(db, query, ticker === undefined ? undefined : [ticker])),
    id,
    sample,
    version: aggregator === undefined ? undefined : Number(aggregator.replace('vote', '0')),
  };
}

function predictionOf(row: PredictionRow): z.input<typeof Prediction> {
  const { id, ticker, probability, version, target, sample, run, accession, form, items, flags, foundAt } =
    row;
  const [releasedAt] = row.place;
  return {
    id,
    ticker,
    released_at: formatNewYork(releasedAt),
    probability,
    prediction: direction(row.up),
    method: row.aggregator ? methodOf(row.aggregator) : 'confidence_vote',
    threshold: row.aggregator && thresholdOf(row.aggregator),
    aggregator: version,
    target,
    sample,
    made_at: new Date(row.madeAt).toISOString(),
    run,
    accession,
    form,
    items,
    flags: flagsWhenFound({ releasedAt, form, flags }, foundAt),
    judgments: byAgent((agent) => {
      const { label, confidence, rationale } = row.judgments[agent];
      return { label, confidence, rationale };
    }),
  };
}
