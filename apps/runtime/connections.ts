import type { Logger } from 'pino';
import { Specs } from '../../db/runs/setups.ts';
import { Broker, postgresBackend, redisBackend } from '../../workers/queue/broker.ts';
import type { Pipeline } from '../../workers/queue/next-tasks.ts';
import type { StoreFlags } from '../cli/store-flags.ts';
import { type Lifetime, withLifetime } from './lifetime.ts';
import { createLogger } from './logger.ts';
import { Progress } from './progress.ts';
import { checkAddress, openRecord } from './record.ts';

/** What a command that uses the record works with. */
export interface Session {
  pipeline: Pipeline;
  lifetime: Lifetime;
  progress: Progress;
}

/** Opens the record and the queues, migrated and ready, and closes them however `work` ends. */
export function withPipeline<T>(flags: StoreFlags, work: (session: Session) => Promise<T>): Promise<T> {
  return withLifetime(async (lifetime) => {
    const progress = new Progress();
    lifetime.defer(() => progress.stop());
    const pipeline = await openPipeline(flags, lifetime, createLogger(flags.logLevel, progress));
    return work({ pipeline, lifetime, progress });
  });
}

async function openPipeline(flags: StoreFlags, lifetime: Lifetime, log: Logger): Promise<Pipeline> {
  const { redisUrl } = flags;
  checkAddress(redisUrl, 'REDIS_URL', /^rediss?:\/\//, 'redis://host:6379');
  const { db, config, name } = await openRecord(flags, lifetime);
  const broker = new Broker(
    redisUrl ? await redisBackend(redisUrl, name) : await postgresBackend(config),
    log,
  );
  lifetime.defer(() => broker.close());
  return { db, broker, specs: new Specs(), log, stopping: lifetime.signal, dropping: lifetime.dropping };
}
