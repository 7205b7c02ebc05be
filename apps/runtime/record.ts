import type pg from 'pg';
import { InputError, rootCauseOf } from '../../core/errors.ts';
import { type Database, openDatabase } from '../../db/database.ts';
import { migrateDatabase } from '../../db/migrate.ts';
import type { StoreFlags } from '../cli/store-flags.ts';
import { type Lifetime, withLifetime } from './lifetime.ts';
import { packageFile } from './package-file.ts';
import { joinEmbeddedPostgres } from './postgres/embedded.ts';

/** For a command that needs no queue, and so works while Redis is down. */
export function withRecord<T>(
  flags: StoreFlags,
  work: (db: Database, lifetime: Lifetime) => Promise<T>,
): Promise<T> {
  return withLifetime(async (lifetime) => work((await openRecord(flags, lifetime)).db, lifetime));
}

/** The user's Postgres or the embedded one, migrated and ready. */
export async function openRecord(
  { databaseUrl, dataDir }: StoreFlags,
  lifetime: Lifetime,
): Promise<{ db: Database; config: pg.PoolConfig; name: string }> {
  checkAddress(
    databaseUrl,
    'DATABASE_URL',
    /^postgres(ql)?:\/\//,
    'postgres://user:password@host:5432/database',
  );
  const config = databaseUrl ? { connectionString: databaseUrl } : await embedded(dataDir, lifetime);
  const db = openDatabase(config);
  lifetime.defer(() => db.$client.end());
  const name = await databaseName(db);
  await migrateDatabase(db, packageFile('db', 'migrations'));
  return { db, config, name };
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
export function checkAddress(
  address: string | undefined,
  name: string,
  scheme: RegExp,
  example: string,
): void {
  if (address && !scheme.test(address))
    throw new InputError(`${name} is not an address; write it like ${example}.`);
}
