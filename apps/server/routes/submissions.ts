import { z } from 'zod';
import { Amount } from '../../../core/setting.ts';
import type { Run } from '../../../db/runs/runs.ts';
import { todayInNewYork } from '../../operations/runs/edgar-rows.ts';
import { Estimate } from '../../operations/runs/estimate.ts';
import type { Intake } from '../../operations/runs/intake.ts';
import { DatedStatus, type RecentStatuses } from '../../operations/runs/recent-statuses.ts';
import { YAHOO_TERMS } from '../../operations/runs/request.ts';
import { NameSettings, PeriodSettings, PilotSettings, TargetSettings } from '../../runtime/settings/runs.ts';
import { FilingSettings } from '../../runtime/settings/sources.ts';
import { forCallers } from '../advice.ts';
import { type Route, route, Ticker } from '../route.ts';

const DISCLOSURES_BYTES = 16_000_000;
const MOST_ROWS = 10_000;
const MOST_SUBMISSIONS = 500;
const MOST_FIRMS = 10_000;

const { ciks, allFilers, forms, items } = FilingSettings.shape;
const { from, to } = PeriodSettings.shape;
const { sample, seed } = PilotSettings.shape;

export const COMMON = {
  ...NameSettings.shape,
  target: TargetSettings.shape.target.describe("The return to predict. The default is the server's."),
  max_cost: Amount.optional().describe("Pause it before it has cost more dollars, at the server's prices."),
  batch: z.boolean().optional().describe("Ask through the provider's batch API, at half the price."),
  dry_run: z.boolean().default(false).describe('Give an estimate, and store nothing.'),
};

export const Backfill = z
  .strictObject({
    ...COMMON,
    tickers: z.array(Ticker.toUpperCase()).min(1).max(MOST_FIRMS).optional(),
    ciks: ciks.unwrap().max(MOST_FIRMS).optional(),
    all_filers: allFilers,
    from: from.unwrap().describe('The first filing date.'),
    to: to.describe('The last filing date. The default is today.'),
    forms: forms.unwrap().optional().describe('The default is 8-K.'),
    items,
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

const Disclosures = z
  .strictObject({
    ...COMMON,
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
    ({ live, batch, max_cost }) => !(live && (batch || max_cost)),
    'live work waits for no batch and has only the daily limit, so leave batch and max_cost out',
  );

const Submitted = z.object({
  run: DatedStatus.optional().describe('Unless it was a dry run.'),
  notices: z.array(z.string()).optional(),
  estimate: Estimate.optional().describe('For a dry run.'),
});

const Problems = z
  .array(z.object({ origin: z.string(), problem: z.string() }))
  .describe('What could not be read, as rows:N or submission-N, counted from 1.');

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
      async handle({ body: { dry_run, all_filers: allFilers, max_cost: maxCost, ...rest } }) {
        const choices = { ...rest, allFilers, maxCost };
        return dry_run
          ? { estimate: await intake.estimateFilings(choices) }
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
      async handle({ body: { dry_run, live, name, target, max_cost: maxCost, batch, ...posted } }) {
        const choices = { name, target, maxCost, batch };
        const taken = dry_run
          ? await intake.estimatePosted(posted, choices)
          : await intake.submitPosted(posted, choices, live);
        return {
          ...('run' in taken ? await submitted(taken.run) : { estimate: taken.estimate }),
          problems: taken.problems.map(({ origin, problem }) => ({ origin, problem: forCallers(problem) })),
        };
      },
    }),
  ];
}
