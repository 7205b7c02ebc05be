import { explain, InputError } from '../../../core/errors.ts';
import { checkDatabase } from '../../../db/migrate.ts';
import { abortable } from '../../../workers/abortable.ts';
import { addDays } from '../../../workers/clients/edgar/business-days.ts';
import { lastFinishedSession } from '../../../workers/clients/prices/provider.ts';
import { redisBackend } from '../../../workers/queue/broker.ts';
import type { Lifetime } from '../../runtime/lifetime.ts';
import { packageFile } from '../../runtime/package-file.ts';
import { checkAddress, connect } from '../../runtime/record.ts';
import type { DoctorSettings } from '../../runtime/settings/services.ts';
import { openEdgar, openPriceProvider } from '../../worker/sources.ts';
import type { Check, Diagnoses, Diagnosis, Surroundings } from './check.ts';
import { agentChecks, checkDevice, checkFinbert } from './models.ts';

type NamedDiagnoses = AsyncGenerator<Diagnosis & { check: string }>;

/** Runs every check, whatever became of the ones before it. */
export async function* runChecks(options: DoctorSettings, lifetime: Lifetime): NamedDiagnoses {
  const checks: Check[] = [
    { name: 'database', setting: options.databaseUrl ? 'DATABASE_URL' : '--data-dir', run: checkRecord },
    { name: 'redis', setting: 'REDIS_URL', run: checkRedis },
    ...agentChecks(options),
    { name: 'finbert', setting: 'HF_ENDPOINT', run: checkFinbert },
    { name: 'device', setting: '--device', run: checkDevice },
    { name: 'edgar', setting: 'the network', run: checkEdgar },
    { name: 'prices', setting: 'the network', run: checkPriceProvider },
  ];
  const shared = { options, lifetime, record: {} };
  for (const check of checks) yield* diagnosesOf(check, shared);
}

async function* diagnosesOf(
  { name, setting, run }: Check,
  shared: Omit<Surroundings, 'say'>,
): NamedDiagnoses {
  const { lifetime } = shared;
  const seconds = shared.options.checkTimeout;
  const deadline = new AbortController();
  const timer = setTimeout(() => deadline.abort(), seconds * 1000);
  const signal = AbortSignal.any([lifetime.signal, deadline.signal]);
  let lastSaid = '';
  const say = (line: string): void => {
    lastSaid = ` ${line}`;
  };
  const diagnoses = run({ ...shared, lifetime: { ...lifetime, signal }, say });
  try {
    for (;;) {
      const next = await abortable(diagnoses.next(), signal);
      if (next.done) return;
      const { about, status, detail } = next.value;
      yield { check: about ? `${name} ${about}` : name, status, detail };
    }
  } catch (error) {
    lifetime.signal.throwIfAborted();
    const late = `no answer within ${seconds} s; check ${setting}, or raise --check-timeout.${lastSaid}`;
    yield { check: name, status: 'failed', detail: signal.aborted ? late : explain(error) };
  } finally {
    clearTimeout(timer);
  }
}

const RIGHTS = `
  select current_setting('transaction_read_only')::boolean as "readOnly",
    has_database_privilege(current_database(), 'create') as "mayCreate"`;

/** It only reads: a migration would make the workers of an older Tribunal refuse the database. */
async function* checkRecord({ options, record, lifetime }: Surroundings): Diagnoses {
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

async function* checkRedis({ options: { redisUrl }, lifetime }: Surroundings): Diagnoses {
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

const KNOWN_TICKER = 'SPY';
const DAYS_ASKED = 14;

/** It shares the workers' rate limit, since a request during a block prolongs it. */
async function* checkEdgar({ options, record, lifetime }: Surroundings): Diagnoses {
  if (options.edgarContact === undefined) {
    const detail =
      'no contact is set, so no filing can be downloaded; give one with --edgar-contact "NAME EMAIL".';
    return yield { status: 'warning', detail };
  }
  const tickers = await openEdgar(record.db, options).tickerList(lifetime.signal);
  yield { status: 'ok', detail: `it takes the contact, and lists ${tickers.length} tickers.` };
}

async function* checkPriceProvider({ options, record, lifetime }: Surroundings): Diagnoses {
  const name = options.priceProvider ?? (options.tiingoToken ? 'tiingo' : 'none');
  if (name === 'none')
    return yield { status: 'skipped', detail: 'name a provider to check with --price-provider.' };
  const to = lastFinishedSession(Date.now());
  const provider = openPriceProvider(record.db, name, options);
  const last = (await provider.bars(KNOWN_TICKER, addDays(to, -DAYS_ASKED), to, lifetime.signal))?.at(-1);
  if (!last) {
    throw new InputError(
      `${name} has no recent prices of ${KNOWN_TICKER}; check --price-url, or use another provider.`,
    );
  }
  yield { status: 'ok', detail: `${name} gives prices of ${KNOWN_TICKER} up to ${last.date}.` };
}
