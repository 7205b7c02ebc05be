import type pg from 'pg';
import { InputError, rootCauseOf } from '../../core/errors.ts';
import { type Database, openDatabase } from '../../db/database.ts';
import { migrateDatabase } from '../../db/migrate.ts';
import { type Lifetime, type Stop, withLifetime } from './lifetime.ts';
import { packageFile } from './package-file.ts';
import { joinEmbeddedPostgres } from './postgres/embedded.ts';
import type { StoreSettings } from './settings/services.ts';

const ADDRESSES = {
  DATABASE_URL: { scheme: /^postgres(ql)?:\/\//, example: 'postgres://user:password@host:5432/database' },
  REDIS_URL: { scheme: /^rediss?:\/\//, example: 'redis://host:6379' },
};

type Connection = { db: Database; config: pg.PoolConfig; name: string };

/** For work that needs no queue, and so goes on while Redis is down. */
export function withRecord<T>(
  settings: StoreSettings,
  work: (db: Database, lifetime: Lifetime) => Promise<T>,
  stop?: Stop,
): Promise<T> {
  return withLifetime(async (lifetime) => work((await openRecord(settings, lifetime)).db, lifetime), stop);
}

/** The record, migrated and ready. */
export async function openRecord(settings: StoreSettings, lifetime: Lifetime): Promise<Connection> {
  const connection = await connect(settings, lifetime);
  await migrateDatabase(connection.db, packageFile('db', 'migrations'));
  return connection;
}

/** The user's Postgres or the embedded one, as it is. */
export async function connect(
  { databaseUrl, dataDir }: StoreSettings,
  lifetime: Lifetime,
): Promise<Connection> {
  checkAddress('DATABASE_URL', databaseUrl);
  const embedded = databaseUrl ? undefined : await joinEmbeddedPostgres(dataDir);
  if (embedded) lifetime.defer(embedded.leave);
  const config = embedded?.config ?? { connectionString: databaseUrl };
  const db = openDatabase(config);
  lifetime.defer(() => db.$client.end());
  try {
    return { db, config, name: (await db.$client.query('select current_database() as name')).rows[0].name };
  } catch (error) {
    throw new InputError(`cannot use the database (${rootCauseOf(error)}); check DATABASE_URL.`);
  }
}

/** The message leaves the address out, since it may hold a password. */
export function checkAddress(name: keyof typeof ADDRESSES, address: string | undefined): void {
  const { scheme, example } = ADDRESSES[name];
  if (address && !scheme.test(address))
    throw new InputError(`${name} is not an address; write it like ${example}.`);
}
