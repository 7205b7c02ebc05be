import { sql } from 'drizzle-orm';
import { readMigrationFiles } from 'drizzle-orm/migrator';
import { drizzle } from 'drizzle-orm/node-postgres';
import { migrate } from 'drizzle-orm/node-postgres/migrator';
import { InputError } from '../core/errors.ts';
import { type Database, rowsOf } from './database.ts';

const LOCK = sql`hashtext('tribunal migrations')`;

/** Safe from many hosts at once. Refuses a database that a newer Tribunal has migrated. */
export async function migrateDatabase(db: Database, migrationsFolder: string): Promise<void> {
  const client = await db.$client.connect();
  const session = drizzle(client);
  try {
    await session.execute(sql`select pg_advisory_lock(${LOCK})`);
    const [server] = await rowsOf<{ version: number; encoding: string }>(
      session,
      sql`select current_setting('server_version_num')::int / 10000 as version,
                 current_setting('server_encoding') as encoding`,
    );
    if (!server || server.version < 15 || server.encoding !== 'UTF8') {
      throw new InputError(
        `the database is Postgres ${server?.version} in ${server?.encoding}; use Postgres 15 or later, in UTF8.`,
      );
    }
    const config = { migrationsFolder, migrationsSchema: 'tribunal_migrations' };
    await migrate(session, config);
    const newestKnown = Math.max(...readMigrationFiles(config).map((file) => file.folderMillis));
    const newer = await rowsOf(
      session,
      sql`select 1 from tribunal_migrations.__drizzle_migrations where created_at > ${newestKnown}`,
    );
    if (newer.length > 0) {
      throw new InputError('the database was migrated by a newer Tribunal; upgrade this installation.');
    }
  } finally {
    // Closing the session frees its lock.
    client.release(true);
  }
}
