import { type DestinationStream, pino } from 'pino';
import { PAPER_AGENTS } from '../../core/panel/panel.ts';
import { Specs } from '../../db/runs/setups.ts';
import { storeDailyLimit } from '../../db/spending/limits.ts';
import { Broker, postgresBackend, redisBackend } from '../../workers/queue/broker.ts';
import type { Pipeline } from '../../workers/queue/runner.ts';
import { type Lifetime, type Stop, withLifetime } from './lifetime.ts';
import { type Progress, UNREPORTED } from './progress.ts';
import { checkAddress, openRecord } from './record.ts';
import type { StoreSettings } from './settings/services.ts';
import { checkTokenPrices, type SpendingSettings } from './settings/spending.ts';

/** What an operation that uses the queues works with. */
export interface Session {
  pipeline: Pipeline;
  lifetime: Lifetime;
  progress: Progress;
}

/** Opens the record and the queues, migrated and ready, and closes them however `work` ends. */
export function withPipeline<T>(
  settings: StoreSettings & SpendingSettings,
  work: (session: Session) => Promise<T>,
  {
    stop,
    progress = UNREPORTED,
    logTo,
  }: { stop?: Stop; progress?: Progress; logTo?: DestinationStream } = {},
): Promise<T> {
  return withLifetime(async (lifetime) => {
    const { redisUrl, logLevel: level } = settings;
    const log = pino({ level, timestamp: pino.stdTimeFunctions.isoTime }, logTo);
    checkAddress('REDIS_URL', redisUrl);
    checkTokenPrices(PAPER_AGENTS, { ...settings, maxCost: undefined });
    const { db, config, name } = await openRecord(settings, lifetime);
    // Only as a process starts, so that it never undoes a later change.
    if (settings.maxDailyCost !== undefined) await storeDailyLimit(db, settings.maxDailyCost);
    const broker = new Broker(
      redisUrl ? await redisBackend(redisUrl, name) : await postgresBackend(config),
      log,
    );
    lifetime.defer(() => broker.close());
    const pipeline = {
      db,
      broker,
      specs: new Specs(),
      log,
      stopping: lifetime.signal,
      dropping: lifetime.dropping,
    };
    return work({ pipeline, lifetime, progress });
  }, stop);
}

/** For one piece of a long-running process's work: what it opens is closed when it ends, and what it says is logged. */
export function withScope<T>(
  { pipeline, lifetime }: Session,
  work: (scope: Session) => Promise<T>,
): Promise<T> {
  const progress = { ...UNREPORTED, say: (line: string): void => pipeline.log.info(line) };
  return withLifetime((own) => work({ pipeline, progress, lifetime: own }), lifetime);
}
