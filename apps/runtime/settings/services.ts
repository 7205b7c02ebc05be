import envPaths from 'env-paths';
import { z } from 'zod';
import { Amount, Count, listOf, Switch, setting, Text } from '../../../core/setting.ts';
import type { InputSettings } from '../../../workers/disclosure-files/input-settings.ts';
import type { PriceSettings } from '../../../workers/price-files/price-settings.ts';
import type { ModelSettings, QuestionSettings } from './models.ts';
import type { RateSettings, RequestSettings } from './runs.ts';
import type { FilingSettings, ProviderSettings, SourceSettings } from './sources.ts';
import { Time, TradingSettings } from './trading.ts';

export const StoreSettings = z.object({
  dataDir: setting(
    'dir',
    'where the embedded Postgres keeps the record',
    z.string().default(envPaths('tribunal', { suffix: '' }).data),
  ),
  databaseUrl: setting('url', 'use this Postgres and not the embedded one', Text, {
    variable: 'DATABASE_URL',
  }),
  redisUrl: setting('url', 'keep the queues in this Redis and not in Postgres', Text, {
    variable: 'REDIS_URL',
  }),
  logLevel: setting(
    'level',
    'how much to log',
    z.enum(['debug', 'info', 'warn', 'error', 'silent']).default('info'),
  ),
});
export type StoreSettings = z.infer<typeof StoreSettings>;

export const DrainSettings = z.object({
  drain: setting(
    'seconds',
    'how long work may go on after SIGTERM (default: until the model calls in flight are stored)',
    Count.optional(),
  ),
});
export type WorkerSettings = ModelSettings & SourceSettings & StoreSettings & z.infer<typeof DrainSettings>;

export const WatchSettings = z.object({
  watchFolder: setting('dir', "score the files that arrive here, in place of EDGAR's filings", Text),
  settle: setting(
    'seconds',
    'how long such a file must stay unchanged before it is read',
    Amount.default(15),
  ),
});

export const RoundSettings = z.object({
  nightlyAt: setting(
    'times',
    "when to read EDGAR's daily index, which comes out after 22:00",
    listOf(Time).default(['03:30']),
  ),
  ...TradingSettings.shape,
  signals: setting('dir', "the folder for each round's signal file", z.string().default('signals')),
  signalWait: setting(
    'seconds',
    'after this long, signal what is scored so far, marked incomplete',
    Count.default(600),
  ),
  webhookUrl: setting('url', 'post each signal here; prefer the variable', Text),
  webhookSecret: setting('secret', 'the key that signs each post; prefer the variable', Text),
});

export type SchedulerSettings = WorkerSettings &
  QuestionSettings &
  FilingSettings &
  ProviderSettings &
  InputSettings &
  PriceSettings &
  z.infer<typeof WatchSettings> &
  z.infer<typeof RoundSettings>;

export const ListenSettings = z.object({
  host: setting(
    'address',
    'where to listen; any but loopback needs a token',
    z.string().default('127.0.0.1'),
  ),
  port: setting(
    'n',
    'the port; 0 takes a free one',
    z.int('must be a port, from 0 to 65535').min(0).max(65_535).default(8420),
  ),
  token: setting('secret', 'asked of every request but health checks; prefer the variable', Text),
  withWorkers: setting('', 'hold every role and the scheduler, even with DATABASE_URL', Switch),
});
export type ServerSettings = SchedulerSettings &
  RequestSettings &
  RateSettings &
  z.infer<typeof ListenSettings>;

export const CheckSettings = z.object({
  checkTimeout: setting('seconds', 'how long one check may take', Amount.default(120)),
});
export type DoctorSettings = WorkerSettings &
  QuestionSettings &
  ProviderSettings &
  z.infer<typeof CheckSettings>;
