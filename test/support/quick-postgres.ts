import pg from 'pg';
import { withPipeline } from '../../apps/runtime/connections.ts';

const TEMPLATE = 'migrated';

/** Spares the tests' Postgres its writes to disk, and each test its migrations. Benchmarks go without both. */
export default async function setup(project) {
  const url = new URL(project.getProvidedContext().postgresUrl);
  const client = new pg.Client(url.href);
  await client.connect();
  for (const setting of ['fsync', 'full_page_writes', 'autovacuum'])
    await client.query(`alter system set ${setting} = off`);
  await client.query('select pg_reload_conf()');
  await client.query(`create database ${TEMPLATE}`);
  await client.end();
  url.pathname = TEMPLATE;
  await withPipeline({ databaseUrl: url.href, logLevel: 'silent' }, async () => {});
  project.provide('migratedTemplate', TEMPLATE);
}
