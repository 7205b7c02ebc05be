import { z } from 'zod';
import { TARGETS } from '../../core/market/target.ts';
import { STAGES } from '../../core/stage.ts';
import { ITEM_NUMBER } from '../cli/filing-flags.ts';
import type * as estimate from '../operations/runs/estimate.ts';
import type * as status from '../operations/runs/status.ts';

// What several routes take or give. `satisfies` keeps each in step with the JSON that the commands print.

export const Target = z.enum(TARGETS);
export const Stage = z.enum(STAGES);
export const RunKind = z.enum(['run', 'backfill', 'live']);
export const Day = z.iso
  .date('must be a date, written like 2024-05-02')
  .refine((day) => day >= '1900', 'must be after 1899');
export const Item = z.string().regex(ITEM_NUMBER, 'must be written like 2.02');
export const Ticker = z.string().regex(/^[A-Za-z0-9][A-Za-z0-9./-]{0,15}$/, 'must be a ticker, such as AAPL');

const StageStatus = z.object({
  stage: Stage,
  done: z.int().nullable(),
  waiting: z.int(),
  running: z.int(),
  failed: z.int(),
  workers: z.int(),
  per_second: z.number(),
  seconds_left: z.number().nullable(),
  outage: z.string().nullable(),
});

export const RunStatus = z
  .object({
    name: z.string(),
    kind: RunKind,
    state: z.enum(['running', 'paused', 'cancelled', 'stopped', 'incomplete', 'done']),
    created_at: z.string(),
    as_of: z.string().describe('When it was counted. A large backfill is recounted in the background.'),
    found: z.int().describe('scored + waiting + failed + cancelled + excluded'),
    scored: z.int(),
    waiting: z.int(),
    failed: z.int(),
    cancelled: z.int(),
    excluded: z.int(),
    seconds_left: z.number().nullable(),
    stages: z.array(StageStatus),
    unserved: z.array(Stage).describe('Stages that have work and no worker.'),
    failures: z.array(z.object({ stage: Stage, cause: z.string(), count: z.int() })),
    halted: z.string().nullable().describe('Why a worker paused it, to stop the spending.'),
    to_ask_again: z.int().describe('Scored rows with a judgment that `retry` would ask for again.'),
    incomplete: z.string().nullable().describe('Why its results would be partial now.'),
  })
  .meta({ id: 'RunStatus' }) satisfies z.ZodType<status.RunStatus>;

export const Estimate = z
  .object({
    rows: z.int(),
    excluded: z.int(),
    downloads: z.int(),
    calls: z.int(),
    prompt_tokens: z.number(),
    reply_tokens: z.number(),
    most_prompt_tokens: z.number(),
    download_seconds: z.number(),
    scoring_seconds: z.number().nullable(),
    cost: z.number().nullable(),
    most_cost: z.number().nullable(),
    gaps: z.array(z.string()),
  })
  .meta({ id: 'Estimate' }) satisfies z.ZodType<estimate.Estimate>;
