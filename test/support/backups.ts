import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import pg from 'pg';
import { joinEmbeddedPostgres } from '../../apps/runtime/postgres/embedded.ts';
import { filing, installation } from './installation.ts';
import { barsFrom } from './price-server.ts';

export const FILINGS = 48;
export const BACKFILL = ['backfill', '--tickers', 'ZZQA', '--from', '2018-01-01', '--name', 'kept'];

/** An installation with enough filings to train on. Its data folder is the default one of the home `folder`. */
export async function deskToBackUp(store) {
  const filings = Array.from({ length: FILINGS }, (_, at) =>
    filing(1, at, `${2018 + Math.floor(at / 12)}${String(1 + (at % 12)).padStart(2, '0')}15162000`),
  );
  const closes = Array.from({ length: 1050 }, (_, at) => 100 + ((at * 7) % 11));
  const desk = await installation({
    store,
    edgar: { firms: [{ cik: 1, ticker: 'ZZQA' }], filings },
    prices: { bars: { ZZQA: barsFrom('2018-01-02', closes) } },
  });
  desk.env.TRIBUNAL_DATA_DIR = join(desk.folder, '.local/share/tribunal');
  return desk;
}

/** Every row of every table of the record, and where each sequence stands. */
export async function tablesOf(config) {
  const client = new pg.Client(config);
  await client.connect();
  try {
    const select = async (text) => (await client.query({ text, rowMode: 'array' })).rows.flat();
    const ours = "where schemaname like 'tribunal%' order by 1";
    const tables = { sequences: await select(`select sequencename, last_value from pg_sequences ${ours}`) };
    for (const name of await select(`select schemaname || '.' || tablename from pg_tables ${ours}`))
      tables[name] = await select(`select t::text collate "C" from ${name} t order by 1`);
    return tables;
  } finally {
    await client.end();
  }
}

export async function embeddedTablesOf(dataDir) {
  const { config, leave } = await joinEmbeddedPostgres(dataDir);
  return tablesOf(config).finally(leave);
}

export function filesIn(...path) {
  const folder = join(...path);
  return Object.fromEntries(
    readdirSync(folder).map((name) => [name, readFileSync(join(folder, name), 'utf8')]),
  );
}
