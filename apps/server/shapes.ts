import { z } from 'zod';
import { TARGETS } from '../../core/market/target.ts';
import type * as status from '../operations/runs/status.ts';
import { PeriodSettings } from '../runtime/settings/runs.ts';
import { FilingSettings } from '../runtime/settings/sources.ts';

// What several routes take or give. `satisfies` keeps each in step with the JSON that the commands print.

export const Target = z.enum(TARGETS);
export const Stage = z.string().describe('A role such as `preprocess`, or one agent such as `agent:risk`.');
export const RunKind = z.enum(['run', 'backfill', 'live']);
export const Day = PeriodSettings.shape.from.unwrap();
export const Item = FilingSettings.shape.items.unwrap().element;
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
