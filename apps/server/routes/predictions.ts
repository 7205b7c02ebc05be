import { z } from 'zod';
import { AGGREGATORS } from '../../../core/aggregator/aggregator.ts';
import { recordOf } from '../../../core/collections.ts';
import { SPLIT_PARTS } from '../../../core/evaluation/split.ts';
import { windowCells } from '../../../core/market/abnormal-returns.ts';
import { formatNewYork } from '../../../core/market/time.ts';
import { answerOf, type Panelist, scoreOf, shownAnswer } from '../../../core/panel/roster.ts';
import { forecastOf } from '../../../core/report/columns.ts';
import type { Queries } from '../../../db/database.ts';
import { scanPredictions } from '../../../db/results/prediction-pages.ts';
import { loadPredicted, type PredictedRow } from '../../../db/results/run-rows.ts';
import { TargetName } from '../../../workers/price-files/price-settings.ts';
import { predictionFilter } from '../filters.ts';
import { NextCursor, pageOf, pagingQuery } from '../paging.ts';
import { DayParameter, type Route, route, TickerParameter } from '../route.ts';

const Sample = z.enum([...SPLIT_PARTS, 'later', 'live']);

const Query = z.strictObject({
  run: z
    .string()
    .optional()
    .describe(
      "A run's name. Without `aggregator`, each of its rows comes once, with the run's own prediction.",
    ),
  id: z
    .string()
    .regex(/^[^\0]*$/)
    .optional()
    .describe("An accession number, or a row's own id."),
  ticker: TickerParameter.optional(),
  from: DayParameter.optional().describe('The first release date, in New York.'),
  to: DayParameter.optional().describe('The last release date, in New York.'),
  sample: Sample.optional(),
  aggregator: z
    .string()
    .regex(/^(vote|[1-9]\d{0,8})$/, 'must be a version, or vote')
    .optional()
    .describe('A version, or `vote`.'),
  ...pagingQuery(100, 500),
});

const Judgment = z
  .object({
    kind: z.enum(['voter', 'measure', 'baseline']),
    label: z
      .string()
      .nullable()
      .describe("positive, neutral or negative, or a measure's own. Null without a view."),
    confidence: z.number().nullable(),
    rationale: z.string().nullable(),
    score: z.number().nullable().describe('From -1 to 1, and for a measure from 0 to 1.'),
    probabilities: z.record(z.string(), z.number().nullable()).describe('By label.'),
  })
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
    target: TargetName,
    sample: Sample.describe(
      'train and dev rows were fitted, and are no forecasts; only live was stored before its return began.',
    ),
    made_at: z.string(),
    run: z.string(),
    accession: z.string().nullable(),
    cik: z.int().nullable(),
    permno: z.int().nullable(),
    form: z.string().nullable(),
    items: z.array(z.string()),
    flags: z.array(z.string()),
    columns: z
      .record(z.string(), z.string())
      .describe("The input's own columns and the run's controls, unchanged."),
    windows: z
      .record(z.string(), z.number().nullable())
      .optional()
      .describe('Those that its run keeps, by column, with momentum, volatility and beta.'),
    judgments: z.record(z.string(), Judgment).describe("By agent, in the set-up's order."),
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
        const { id, ticker, sample, aggregator, limit } = query;
        const filter = await predictionFilter(db, query, ticker === undefined ? undefined : [ticker]);
        const asked = aggregator === undefined ? undefined : Number(aggregator.replace('vote', '0'));
        // A run's rows have its own predictions. The vote stands for each row, but does not tell its sample.
        const own = asked === undefined ? filter.run?.run : undefined;
        const scanned = own && (sample ? (own.fit ?? own.aggregator ?? 0) : 0);
        const found = await scanPredictions(
          db,
          { ...filter, id, sample, version: asked ?? scanned, isOwn: own !== undefined },
          limit + 1,
        );
        const { page, next_cursor } = pageOf(found, limit, ({ place }) => place);
        const addresses = page.map(({ place: [, , run, position, version] }) => ({
          run,
          position,
          ...(!own && { version }),
        }));
        return { predictions: (await loadPredicted(db, addresses)).map(predictionOf), next_cursor };
      },
    }),
  ];
}

function predictionOf(row: PredictedRow): z.input<typeof Prediction> {
  const { id, ticker, served, target, run, accession, cik, permno, form, items, flags, roster } = row;
  return {
    id,
    ticker,
    released_at: formatNewYork(row.releasedAt),
    ...forecastOf(served.aggregator, row),
    aggregator: row.version,
    target,
    sample: served.sample as z.input<typeof Sample>,
    made_at: served.madeAt.toISOString(),
    run,
    accession,
    cik,
    permno,
    form,
    items,
    flags,
    columns: row.columns ?? {},
    windows: row.windows && windowCells(row.windows),
    judgments: Object.fromEntries(roster.map((panelist) => [panelist.agent, judgmentOf(row, panelist)])),
  };
}

function judgmentOf(row: PredictedRow, panelist: Panelist): z.input<typeof Judgment> {
  const answer = shownAnswer(panelist, answerOf(row, panelist.agent));
  return {
    kind: panelist.kind,
    label: answer?.label ?? null,
    confidence: answer?.confidence ?? null,
    rationale: answer?.rationale ?? null,
    score: scoreOf(panelist, answer),
    probabilities: recordOf(panelist.labels, (label) => answer?.probabilities[label] ?? null),
  };
}
