import { Option } from 'commander';
import envPaths from 'env-paths';
import { setting } from './setting.ts';

export interface StoreFlags {
  dataDir: string;
  databaseUrl?: string;
  redisUrl?: string;
  logLevel: string;
}

export function storeOptions(dataDir = envPaths('tribunal', { suffix: '' }).data): Option[] {
  return [
    setting('--data-dir <dir>', 'where the embedded Postgres keeps the record').default(dataDir),
    new Option('--database-url <url>', 'use this Postgres and not the embedded one').env('DATABASE_URL'),
    new Option('--redis-url <url>', 'keep the queues in this Redis and not in Postgres').env('REDIS_URL'),
    setting('--log-level <level>', 'how much to log')
      .choices(['debug', 'info', 'warn', 'error', 'silent'])
      .default('info'),
  ];
}
