import { z } from 'zod';
import { Amount, USAGE } from '../../../core/setting.ts';
import type { Run } from '../../../db/runs/runs.ts';
import { InputSettings } from '../../../workers/disclosure-files/input-settings.ts';
import { PriceSettings, WindowSettings } from '../../../workers/price-files/price-settings.ts';
import { todayInNewYork } from '../../operations/runs/edgar-rows.ts';
import { Estimate } from '../../operations/runs/estimate.ts';
import type { Choices, Intake } from '../../operations/runs/intake.ts';
import { OwnQuestion } from '../../operations/runs/own-question.ts';
import { DatedStatus, type RecentStatuses } from '../../operations/runs/recent-statuses.ts';
import { YAHOO_TERMS } from '../../operations/runs/request.ts';
import { NamedRow } from '../../operations/runs/status.ts';
import { NameSettings, PeriodSettings, PilotSettings, TargetSettings } from '../../runtime/settings/runs.ts';
import { FilingSettings } from '../../runtime/settings/sources.ts';
import { forCallers } from '../advice.ts';
import { type Route, route, TickerParameter } from '../route.ts';

const DISCLOSURES_BYTES = 16_000_000;
const MOST_ROWS = 10_000;
const MOST_SUBMISSIONS = 500;
const MOST_FIRMS = 10_000;

const { ciks, allFilers, forms, items } = FilingSettings.shape;
const { from, to } = PeriodSettings.shape;
const { sample, seed } = PilotSettings.shape;

const input = InputSettings.shape;
const { benchmark, priceColumn } = PriceSettings.shape;
const { windows, abnormal } = WindowSettings.shape;

/** A setting as a field of a request, with its help. */
function described<Schema extends z.ZodType>(schema: Schema): Schema {
  return schema.describe(USAGE.get(schema)?.help ?? '');
}

const READING = {
  date_order: described(input.dateOrder),
  decimal: described(input.decimal),
  time_zone: described(input.timeZone),
  column: described(input.column),
  ticker: described(input.ticker),
  released_at: described(input.releasedAt),
};

const COMMON = {
  ...NameSettings.shape,
  question: OwnQuestion.optional().describe('A question of your own, as an added agent.'),
  windows: described(windows),
  abnormal: described(abnormal),
  target: TargetSettings.shape.target.describe("The return to predict. The default is the server's."),
  max_cost: Amount.optional().describe("Pause it before it has cost more dollars, at the server's prices."),
  batch: z.boolean().optional().describe("Ask through the provider's batch API, at half the price."),
  dry_run: z.boolean().default(false).describe('Give an estimate, and store nothing.'),
};

export const Backfill = z
  .strictObject({
    ...COMMON,
    tickers: z.array(TickerParameter.toUpperCase()).min(1).max(MOST_FIRMS).optional(),
    ciks: ciks.unwrap().max(MOST_FIRMS).optional(),
    all_filers: allFilers,
    from: from.unwrap().describe('The first filing date.'),
    to: to.describe('The last filing date. The default is today.'),
    forms: forms.unwrap().optional().describe('The default is 8-K.'),
    items: described(items),
    sample: sample.describe('A pilot on this many, drawn across the period.'),
    seed: seed.unwrap().optional(),
  })
  .refine(
    ({ tickers, ciks, all_filers }) => Boolean(tickers ?? ciks) !== Boolean(all_filers),
    'give tickers or ciks, or else all_filers',
  )
  .refine(
    ({ from, to = todayInNewYork() }) => from <= to,
    'the first date is after the last, or after today',
  );

/** The fields beside uploaded files, which only the pages take. */
export const Uploaded = z.strictObject({
  ...COMMON,
  ...READING,
  encoding: described(input.encoding),
  benchmark: described(benchmark),
  price_column: described(priceColumn),
});

const Disclosures = z
  .strictObject({
    ...COMMON,
    ...READING,
    rows: z
      .array(z.record(z.string(), z.unknown()))
      .max(MOST_ROWS)
      .default([])
      .describe('As the rows of a file: at least ticker, released_at and text.'),
    submissions: z
      .array(z.string())
      .max(MOST_SUBMISSIONS)
      .default([])
      .describe("Whole .txt submissions, with EDGAR's header."),
    live: z
      .boolean()
      .default(false)
      .describe('Go ahead of backfills, and predict with the promoted aggregator.'),
  })
  .refine(({ rows, submissions }) => rows.length + submissions.length > 0, 'give rows or submissions')
  .refine(
    ({ live, target }) => !(live && target),
    "live work has the promoted aggregator's target, so leave target out",
  )
  .refine(
    ({ live, question }) => !(live && question),
    "live work asks the promoted aggregator's agents, so leave question out",
  )
  .refine(
    ({ live, batch, max_cost }) => !(live && (batch || max_cost)),
    'live work waits for no batch and has only the daily limit, so leave batch and max_cost out',
  );

const Submitted = z.object({
  run: DatedStatus.optional().describe('Unless it was a dry run.'),
  notices: z.array(z.string()).optional(),
  estimate: Estimate.optional().describe('For a dry run.'),
});

const Problems = z
  .array(NamedRow.extend({ problem: z.string() }))
  .describe('The rows that are left out, as rows:N or submission-N, counted from 1.');

/** A request's fields have the names of the settings, written with underscores. */
export function choicesOf({
  dry_run: _,
  ...body
}: Partial<z.output<typeof Backfill> & z.output<typeof Uploaded>>): Choices {
  const settingOf = (field: string): string => field.replace(/_(.)/g, (_all, letter) => letter.toUpperCase());
  return Object.fromEntries(Object.entries(body).map(([field, value]) => [settingOf(field), value]));
}

export function noticesOf(run: Run): string[] {
  return [
    ...run.notices,
    ...(run.whyNoFinbert ? [`There is no FinBERT baseline: ${run.whyNoFinbert}`] : []),
    ...(run.pricing?.provider === 'yahoo' ? [forCallers(YAHOO_TERMS)] : []),
  ];
}

export function submissionRoutes(intake: Intake, statuses: RecentStatuses): Route[] {
  const submitted = async (run: Run): Promise<z.input<typeof Submitted>> => ({
    run: await statuses.fresh(run),
    notices: noticesOf(run),
  });
  return [
    route({
      name: 'submitBackfill',
      method: 'post',
      path: '/backfills',
      summary: 'Score the filings of some firms and dates from EDGAR',
      body: Backfill,
      reply: Submitted,
      async handle({ body }) {
        const choices = choicesOf(body);
        return body.dry_run
          ? { estimate: (await intake.estimateFilings(choices)).estimate }
          : submitted(await intake.submitFilings(choices));
      },
    }),
    route({
      name: 'postDisclosures',
      method: 'post',
      path: '/disclosures',
      summary: 'Score your own disclosures; the same request twice changes nothing',
      body: Disclosures,
      bodyBytes: DISCLOSURES_BYTES,
      reply: Submitted.extend({ problems: Problems }),
      async handle({ body: { live, rows, submissions, ...body } }) {
        const [posted, choices] = [{ rows, submissions }, choicesOf(body)];
        const taken = body.dry_run
          ? await intake.estimatePosted(posted, choices)
          : await intake.submitPosted(posted, choices, live);
        return {
          ...('run' in taken ? await submitted(taken.run) : { estimate: taken.estimate }),
          problems: taken.problems.map((row) => ({ ...row, problem: forCallers(row.problem) })),
        };
      },
    }),
  ];
}
