import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { overviewOf } from '../../apps/operations/runs/steer.ts';
import { openDatabase } from '../../db/database.ts';
import { scratchFolder, startForTest } from './cli.ts';
import { modelServer, readCsv } from './desk.ts';
import { startEdgarServer } from './edgar-server.ts';
import { startPriceServer } from './price-server.ts';
import { briefly, emptyDatabase, freshDatabase, freshRedis } from './stores.ts';

export const until = (condition, timeout = 120_000) => vi.waitUntil(condition, { timeout, interval: 100 });

/** For a condition that counts a run's status, which takes many queries. */
export const untilCounted = (condition) => vi.waitUntil(condition, { timeout: 120_000, interval: 250 });

export function filing(cik, serial, acceptedAt, more = {}) {
  const accession = `${String(cik).padStart(10, '0')}-${acceptedAt.slice(2, 4)}-${String(serial).padStart(6, '0')}`;
  return { cik, accession, acceptedAt, ...more };
}

/**
 * A whole installation: a record, EDGAR, a price provider and a model server, with every command aimed at them.
 * `store` is `embedded`, `postgres` or `redis`. With `empty`, the database has no tables yet.
 */
export async function installation({
  store = 'postgres',
  empty = false,
  edgar: edgarOptions,
  prices: priceOptions,
  server: serverOptions,
} = {}) {
  const folder = scratchFolder();
  const server = await modelServer(serverOptions);
  const edgar = await startEdgarServer(edgarOptions);
  const prices = await startPriceServer(priceOptions);
  onTestFinished(() => Promise.all([edgar.close(), prices.close()]));
  const database = store === 'embedded' ? null : await (empty ? emptyDatabase() : freshDatabase());
  const env = {
    TRIBUNAL_DATA_DIR: join(folder, 'data'),
    TRIBUNAL_LLM_URL: server.url,
    TRIBUNAL_NO_FINBERT: 'true',
    TRIBUNAL_EDGAR_URL: edgar.url,
    TRIBUNAL_EDGAR_CONTACT: 'Test Desk desk@example.com',
    TRIBUNAL_EDGAR_RATE: '200',
    TRIBUNAL_PRICE_URL: prices.url,
    TRIBUNAL_PRICE_RATE: '200',
    ...(database && { DATABASE_URL: database.url }),
    ...(store === 'redis' && { REDIS_URL: (await freshRedis()).url }),
  };
  const start = (args, more = {}) => startForTest(args, { env: { ...env, ...more }, cwd: folder });
  const command = (...args) => start(args).done;
  const db = database && openDatabase(briefly(database.url));
  /** What `status --json` prints. Tests poll it, so it is read in this process where that can be done. */
  const overview = async (name) =>
    db
      ? JSON.stringify(await overviewOf(db, [name], null))
      : (await command('status', name, '--json')).stdout;
  return {
    folder,
    server,
    edgar,
    prices,
    database,
    env,
    start,
    command,
    async worker(args = ['all'], more = {}) {
      const started = start(['worker', ...args], more);
      await until(() => started.output.stderr.includes('worker ready') || started.child.exitCode !== null);
      if (started.child.exitCode !== null) throw new Error(started.output.stderr);
      return started;
    },
    write: (name, rows) =>
      writeFileSync(join(folder, name), rows.map((row) => JSON.stringify(row)).join('\n')),
    status: async (name) => JSON.parse(await overview(name)).runs[0],
    csv: (...path) => readCsv(join(folder, ...path)),
    downloads: () => edgar.requests.filter(({ path }) => path.endsWith('.txt')),
  };
}
