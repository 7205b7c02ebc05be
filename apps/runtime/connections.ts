import type pg from 'pg';
import type { Logger } from 'pino';
import { InputError, rootCauseOf } from '../../core/errors.ts';
import { type Database, openDatabase } from '../../db/database.ts';
import { migrateDatabase } from '../../db/migrate.ts';
import { Specs } from '../../db/setups.ts';
import { Broker, postgresBackend, redisBackend } from '../../workers/queue/broker.ts';
import type { Pipeline } from '../../workers/queue/next-tasks.ts';
import type { StoreFlags } from '../cli/store-flags.ts';
import { joinEmbeddedPostgres } from './embedded-postgres.ts';
import { type Lifetime, withLifetime } from './lifetime.ts';
import { createLogger } from './logger.ts';
import { packageFile } from './package-file.ts';
import { Progress } from './progress.ts';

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
  const { databaseUrl, redisUrl } = flags;
  checkAddress(
    databaseUrl,
    'DATABASE_URL',
    /^postgres(ql)?:\/\//,
    'postgres://user:password@host:5432/database',
  );
  checkAddress(redisUrl, 'REDIS_URL', /^rediss?:\/\//, 'redis://host:6379');
  const config = databaseUrl ? { connectionString: databaseUrl } : await embedded(flags.dataDir, lifetime);
  const db = openDatabase(config);
  lifetime.defer(() => db.$client.end());
  const name = await databaseName(db);
  await migrateDatabase(db, packageFile('db', 'migrations'));
  const broker = new Broker(
    redisUrl ? await redisBackend(redisUrl, name) : await postgresBackend(config),
    log,
  );
  lifetime.defer(() => broker.close());
  return { db, broker, specs: new Specs(), log };
}

async function embedded(dataDir: string, lifetime: Lifetime): Promise<pg.PoolConfig> {
  const postgres = await joinEmbeddedPostgres(dataDir);
  lifetime.defer(postgres.leave);
  return postgres.config;
}

async function databaseName(db: Database): Promise<string> {
  try {
    return (await db.$client.query('select current_database() as name')).rows[0].name;
  } catch (error) {
    throw new InputError(`cannot use the database (${rootCauseOf(error)}); check DATABASE_URL.`);
  }
}

/** The message leaves the address out, since it may hold a password. */
function checkAddress(address: string | undefined, name: string, scheme: RegExp, example: string): void {
  if (address && !scheme.test(address))
    throw new InputError(`${name} is not an address; write it like ${example}.`);
}
