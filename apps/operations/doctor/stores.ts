import { readFile } from 'node:fs/promises';
import { InputError, rootCauseOf } from '../../../core/errors.ts';
import { type Database, openDatabase } from '../../../db/database.ts';
import { redisBackend } from '../../../workers/queue/broker.ts';
import type { StoreFlags } from '../../cli/store-flags.ts';
import { packageFile } from '../../runtime/package-file.ts';
import { joinEmbeddedPostgres } from '../../runtime/postgres/embedded.ts';
import { checkAddress } from '../../runtime/record.ts';
import type { Check, Finding, Surroundings } from './check.ts';

const SERVER_FACTS = `
  select current_setting('server_version_num')::int / 10000 as version,
    current_setting('server_encoding') as encoding,
    current_setting('transaction_read_only')::boolean as "readOnly",
    has_database_privilege(current_database(), 'create') as "mayCreate",
    to_regclass('tribunal_migrations.__drizzle_migrations') is not null as migrated`;
const LAST_MIGRATION = 'select max(created_at) as last from tribunal_migrations.__drizzle_migrations';

/** The database, once its check has found the tables up to date. */
export interface FoundRecord {
  db?: Database;
}

export function storeChecks(flags: StoreFlags, record: FoundRecord): Check[] {
  const setting = flags.databaseUrl ? 'DATABASE_URL' : '--data-dir';
  return [
    { name: 'database', setting, run: (surroundings) => checkDatabase(flags, record, surroundings) },
    { name: 'redis', setting: 'REDIS_URL', run: (surroundings) => checkRedis(flags, surroundings) },
  ];
}

/** It only reads: a migration would make the workers of an older Tribunal refuse the database. */
async function* checkDatabase(
  { databaseUrl, dataDir }: StoreFlags,
  record: FoundRecord,
  { lifetime }: Surroundings,
): AsyncGenerator<Finding> {
  checkAddress(
    databaseUrl,
    'DATABASE_URL',
    /^postgres(ql)?:\/\//,
    'postgres://user:password@host:5432/database',
  );
  const embedded = databaseUrl ? undefined : await joinEmbeddedPostgres(dataDir);
  if (embedded) lifetime.defer(embedded.leave);
  const db = openDatabase(embedded?.config ?? { connectionString: databaseUrl });
  lifetime.defer(() => db.$client.end());
  const ask = async (query: string): Promise<Record<string, unknown>> => {
    try {
      return (await db.$client.query(query)).rows[0];
    } catch (error) {
      throw new InputError(`cannot use the database (${rootCauseOf(error)}); check DATABASE_URL.`);
    }
  };

  const { version, encoding, readOnly, mayCreate, migrated } = await ask(SERVER_FACTS);
  const server = embedded ? `the embedded Postgres ${version} in ${dataDir}` : `Postgres ${version}`;
  if (Number(version) < 15 || encoding !== 'UTF8') {
    throw new InputError(`it is ${server} in ${encoding}; use Postgres 15 or later, in UTF8.`);
  }
  if (readOnly) throw new InputError(`${server} is read-only; point DATABASE_URL at the primary.`);
  if (!mayCreate) {
    throw new InputError('its user may not create schemas; grant that user CREATE on the database.');
  }
  const last = migrated ? Number((await ask(LAST_MIGRATION)).last) : 0;
  const newest = await newestMigration();
  if (last > newest) throw new InputError('a newer Tribunal has migrated it; upgrade this installation.');
  if (last === newest) record.db = db;
  const pending = `\`tribunal migrate\` or the next run will ${last ? 'upgrade' : 'create'} its tables`;
  yield { status: 'ok', detail: `${server}; ${last === newest ? 'its tables are up to date' : pending}.` };
}

async function newestMigration(): Promise<number> {
  const journal = await readFile(packageFile('db', 'migrations', 'meta', '_journal.json'), 'utf8');
  return JSON.parse(journal).entries.at(-1).when;
}

async function* checkRedis({ redisUrl }: StoreFlags, { lifetime }: Surroundings): AsyncGenerator<Finding> {
  if (!redisUrl)
    return yield { status: 'skipped', detail: 'REDIS_URL is not set, so the queues are in Postgres.' };
  checkAddress(redisUrl, 'REDIS_URL', /^rediss?:\/\//, 'redis://host:6379');
  const backend = await redisBackend(redisUrl, 'doctor');
  lifetime.defer(backend.close);
  const info = await (backend.options.connection as { info(): Promise<string> }).info();
  const field = (name: string): string | undefined => new RegExp(`^${name}:(\\S+)`, 'm').exec(info)?.[1];
  const [server, policy = 'noeviction'] = [`Redis ${field('redis_version')}`, field('maxmemory_policy')];
  if (field('role') === 'slave')
    throw new InputError(`${server} is a replica; point REDIS_URL at the primary.`);
  const trouble = backend.trouble();
  if (trouble) throw new InputError(`work would wait on ${trouble}`);
  yield policy === 'noeviction'
    ? { status: 'ok', detail: `${server}, with no eviction.` }
    : {
        status: 'warning',
        detail: `${server} may evict jobs (${policy}); set maxmemory-policy to noeviction.`,
      };
}
