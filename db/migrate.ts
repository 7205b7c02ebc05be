import { sql } from 'drizzle-orm';
import { readMigrationFiles } from 'drizzle-orm/migrator';
import { drizzle } from 'drizzle-orm/node-postgres';
import { migrate } from 'drizzle-orm/node-postgres/migrator';
import { InputError } from '../core/errors.ts';
import { type Database, type Queries, rowsOf } from './database.ts';

const LOCK = sql`hashtext('tribunal migrations')`;

/** Safe from many hosts at once. */
export async function migrateDatabase(db: Database, migrationsFolder: string): Promise<void> {
  if ((await checkDatabase(db, migrationsFolder)).tables === 'current') return;
  const client = await db.$client.connect();
  const session = drizzle(client);
  try {
    await session.execute(sql`select pg_advisory_lock(${LOCK})`);
    // A newer Tribunal may have had the lock first.
    await checkDatabase(session, migrationsFolder);
    await migrate(session, { migrationsFolder, migrationsSchema: 'tribunal_migrations' });
  } finally {
    // Closing the session frees its lock.
    client.release(true);
  }
}

/** Refuses a database that this Tribunal cannot use, and says how its tables stand. It only reads. */
export async function checkDatabase(
  db: Queries,
  migrationsFolder: string,
): Promise<{ version: number; tables: 'missing' | 'old' | 'current' }> {
  const [server] = await rowsOf<{ version: number; encoding: string; migrated: boolean }>(
    db,
    sql`select current_setting('server_version_num')::int / 10000 as version,
               current_setting('server_encoding') as encoding,
               to_regclass('tribunal_migrations.__drizzle_migrations') is not null as migrated`,
  );
  if (!server || server.version < 15 || server.encoding !== 'UTF8') {
    throw new InputError(
      `the database is Postgres ${server?.version} in ${server?.encoding}; use Postgres 15 or later, in UTF8.`,
    );
  }
  const { version, migrated } = server;
  if (!migrated) return { version, tables: 'missing' };
  const [last] = await rowsOf<{ at: string | null }>(
    db,
    sql`select max(created_at) as at from tribunal_migrations.__drizzle_migrations`,
  );
  const newestKnown = Math.max(...readMigrationFiles({ migrationsFolder }).map((file) => file.folderMillis));
  if (Number(last?.at) > newestKnown)
    throw new InputError('the database was migrated by a newer Tribunal; upgrade this installation.');
  return { version, tables: Number(last?.at) === newestKnown ? 'current' : 'old' };
}
