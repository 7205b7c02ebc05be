import { delimiter, join } from 'node:path';
import { expect, test } from 'vitest';
import { BACKFILL, deskToBackUp, embeddedTablesOf, FILINGS, filesIn, tablesOf } from '../support/backups.ts';
import { until } from '../support/installation.ts';
import { follow } from '../support/manual.ts';
import { emptyDatabase, freshRedis } from '../support/stores.ts';

const PATH = [join(process.env.REFERENCE_SCRATCH, 'postgres/bin'), process.env.PATH].join(delimiter);
const CALLS = 3 * FILINGS;

function manual(heading, folder, database) {
  return follow('docs/backup.md', heading, {
    cwd: folder,
    env: { PATH, HOME: folder, DATABASE_URL: database?.url },
  });
}

test('a dump of a backfill half done restores whole, and finishes on an empty Redis with no call repeated', async () => {
  const { folder, database, server, command, start, worker } = await deskToBackUp('redis');
  server.behave = () => (server.callCount > CALLS / 2 ? new Promise(() => {}) : undefined);
  const lost = await worker();
  expect((await command(...BACKFILL)).code).toBe(0);
  await until(async () => (await database.query('select from tribunal.answers')).length === CALLS / 2);
  const answered = new Set(server.calls.slice(0, CALLS / 2).map(({ prompt }) => prompt));
  // Its claims stay in the record, as they do in a dump that is taken while work goes on.
  lost.child.kill('SIGKILL');
  await lost.done;
  await manual('Back up the database', folder, database);

  const restored = await emptyDatabase();
  await manual('Restore the database', folder, restored);
  const tables = await tablesOf(database.url);
  expect(tables['tribunal.tasks'].length).toBeGreaterThan(0);
  expect(await tablesOf(restored.url)).toEqual(tables);

  const finish = async (stores, out) => {
    await worker(['all'], stores);
    const status = async () => JSON.parse((await start(['status', '--json'], stores).done).stdout).runs[0];
    await expect.poll(status, { timeout: 120_000, interval: 4000 }).toMatchObject({ state: 'done' });
    expect((await start(['report', 'kept', '--out', out], stores).done).code).toBe(0);
    return filesIn(folder, out);
  };
  Object.assign(server, { behave: undefined, calls: [] });
  const results = await finish(
    { DATABASE_URL: restored.url, REDIS_URL: (await freshRedis()).url },
    'restored',
  );
  expect(server.calls).toHaveLength(CALLS / 2);
  expect(server.calls.filter(({ prompt }) => answered.has(prompt))).toEqual([]);
  expect(JSON.parse(results['evaluation.json']).rows).toMatchObject({ scored: FILINGS, labelled: FILINGS });
  expect(results).toEqual(await finish({}, 'original'));
});

test('the embedded record moves to a cluster whole, and a database in use is not overwritten', async () => {
  const { folder, env, command, start } = await deskToBackUp('embedded');
  expect((await command(...BACKFILL)).code).toBe(0);
  const watching = start(['status', '--watch']);
  await until(() => watching.output.stdout.includes('kept'));
  await manual('Moving to a cluster', folder);
  watching.child.kill('SIGINT');
  await watching.done;

  const [cluster, used] = [await emptyDatabase(), await emptyDatabase()];
  await manual('Restore the database', folder, cluster);
  expect(await tablesOf(cluster.url)).toEqual(await embeddedTablesOf(env.TRIBUNAL_DATA_DIR));
  expect((await start(['report', '--out', 'moved'], { DATABASE_URL: cluster.url }).done).code).toBe(0);
  expect(filesIn(folder, 'moved')).toEqual(filesIn(folder, 'results/kept'));

  await start(['migrate'], { DATABASE_URL: used.url }).done;
  const before = await tablesOf(used.url);
  await expect(manual('Restore the database', folder, used)).rejects.toThrow('already exists');
  expect(await tablesOf(used.url)).toEqual(before);
});
