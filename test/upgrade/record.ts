import { createHash } from 'node:crypto';
import { mkdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import pg from 'pg';
import { expect } from 'vitest';
import { hashOfValue } from '../../core/hash.ts';
import { installation } from '../support/installation.ts';

export const RECORD = new URL('record.json.gz', import.meta.url);
/** Stands in the record for the folder in which its commands were run. */
export const FOLDER = '<folder>';
const FIRST_MIGRATION = new URL('../../db/migrations/0000_record.sql', import.meta.url);

const sha256 = (text) => createHash('sha256').update(text).digest('hex');

export function releaseText(series, number) {
  const [sales, outlook] = [['rose', 'fell'][number % 2], ['raised', 'kept', 'cut'][number % 3]];
  return `In release ${series}-${number}, Zorvane Mills said that sales ${sales}. It ${outlook} its outlook.`;
}

/** Each call about a disclosure, as `files-3 risk`. */
export function asked(server) {
  return server.calls.flatMap(({ prompt, agent }) => {
    const id = /In release ([a-z]+-\d+),/.exec(prompt)?.[1];
    return id ? `${id} ${agent}` : [];
  });
}

export function writeFiles(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
}

/** The key that the released version gives a run of one file. It holds the file's whole path. */
export function runKey({ kind, name, setup, finbert, pricing, aggregator }, folder, file, files) {
  const contents = [[file, join(folder, file), sha256(files[file])]];
  const inputs = hashOfValue({ version: 1, settings: {}, contents });
  return hashOfValue([kind, kind === 'run' ? undefined : name, inputs, setup, finbert, pricing, aggregator]);
}

/** An installation as the released version left it, with no later migration, as if it had been run in this folder. */
export async function releasedInstallation() {
  const record = JSON.parse(gunzipSync(readFileSync(RECORD)));
  const site = await installation({ edgar: record.edgar, empty: true });
  const folder = realpathSync(site.folder);
  writeFiles(folder, record.files);
  const schema = readFileSync(FIRST_MIGRATION, 'utf8');
  const [{ hash, created_at }] = record.migrations;
  expect(sha256(schema), 'a released migration must not change').toBe(hash);

  const client = new pg.Client(site.database.url);
  await client.connect();
  try {
    await client.query(`${schema};
      create schema tribunal_migrations;
      create table tribunal_migrations.__drizzle_migrations (id serial primary key, hash text not null, created_at bigint);
      insert into tribunal_migrations.__drizzle_migrations (hash, created_at) values ('${hash}', ${created_at});
      -- Tables refer to each other in a circle, so their keys are not checked while they load.
      set session_replication_role = replica`);
    for (const [name, rows] of Object.entries(record.tables)) {
      await client.query(
        `insert into tribunal.${name} overriding system value
         select * from json_populate_recordset(null::tribunal.${name}, $1)`,
        [rows.replaceAll(FOLDER, folder)],
      );
    }
    for (const { sequencename, last_value } of record.sequences)
      await client.query('select setval($1, $2)', [`tribunal.${sequencename}`, last_value]);
    for (const run of JSON.parse(record.tables.runs)) {
      const file = record.commands[run.name]?.[1];
      if (!record.files[file]) continue;
      const key = runKey(run, folder, file, record.files);
      await client.query('update tribunal.runs set key = $1 where id = $2', [key, run.id]);
    }
  } finally {
    await client.end();
  }
  return { ...site, record };
}
