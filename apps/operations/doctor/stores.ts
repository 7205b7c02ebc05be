import { InputError } from '../../../core/errors.ts';
import { checkDatabase } from '../../../db/migrate.ts';
import { redisBackend } from '../../../workers/queue/broker.ts';
import { packageFile } from '../../runtime/package-file.ts';
import { checkAddress, connect } from '../../runtime/record.ts';
import type { Findings, Surroundings } from './check.ts';

const RIGHTS = `
  select current_setting('transaction_read_only')::boolean as "readOnly",
    has_database_privilege(current_database(), 'create') as "mayCreate"`;

/** It only reads: a migration would make the workers of an older Tribunal refuse the database. */
export async function* checkRecord({ options, record, lifetime }: Surroundings): Findings {
  const { db } = await connect(options, lifetime);
  const { version, tables } = await checkDatabase(db, packageFile('db', 'migrations'));
  const { readOnly, mayCreate } = (await db.$client.query(RIGHTS)).rows[0];
  const server = options.databaseUrl
    ? `Postgres ${version}`
    : `the embedded Postgres ${version} in ${options.dataDir}`;
  if (readOnly) throw new InputError(`${server} is read-only; point DATABASE_URL at the primary.`);
  if (!mayCreate) {
    throw new InputError('its user may not create schemas; grant that user CREATE on the database.');
  }
  if (tables === 'current') record.db = db;
  const pending = `\`tribunal migrate\` or the next run will ${tables === 'old' ? 'upgrade' : 'create'} its tables`;
  yield { status: 'ok', detail: `${server}; ${record.db ? 'its tables are up to date' : pending}.` };
}

export async function* checkRedis({ options: { redisUrl }, lifetime }: Surroundings): Findings {
  if (!redisUrl)
    return yield { status: 'skipped', detail: 'REDIS_URL is not set, so the queues are in Postgres.' };
  checkAddress('REDIS_URL', redisUrl);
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
