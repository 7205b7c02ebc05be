import { spawnSync } from 'node:child_process';
import {
  chmodSync,
  chownSync,
  existsSync,
  mkdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { expect, test, vi } from 'vitest';
import { joinEmbeddedPostgres } from '../../apps/runtime/postgres/embedded.ts';
import { MAIN, scratchFolder, tribunal } from '../support/cli.ts';
import { desk, releases } from '../support/desk.ts';

const NOBODY = { uid: 65534, gid: 65534 };
const isRoot = process.getuid() === 0;
const pidFile = (folder) => join(folder, 'postgres', 'postmaster.pid');

async function query({ config }, text) {
  const client = new pg.Client(config);
  await client.connect();
  return client
    .query(text)
    .then(({ rows }) => rows)
    .finally(() => client.end());
}

test('commands share one server in a closed folder with an odd name, and the last to leave stops it', async () => {
  const folder = join(scratchFolder(), `it's "my" data $HOME`);
  const [first, second] = await Promise.all([joinEmbeddedPostgres(folder), joinEmbeddedPostgres(folder)]);
  await query(first, "create table kept as select 'é' as word");
  await first.leave();
  expect(await query(second, 'select length(word) from kept')).toEqual([{ length: 1 }]);
  await second.leave();
  expect([existsSync(pidFile(folder)), existsSync(second.config.host)]).toEqual([false, false]);
});

test('it listens on no port, behind a password and a closed folder', async () => {
  const folder = scratchFolder();
  chmodSync(folder, 0o755);
  const postgres = await joinEmbeddedPostgres(folder);
  try {
    expect(await query(postgres, 'show listen_addresses')).toEqual([{ listen_addresses: '' }]);
    await expect(query({ config: { ...postgres.config, password: 'guess' } }, 'select 1')).rejects.toThrow(
      /password/,
    );
    for (const path of [postgres.config.host, join(folder, 'private'), join(folder, 'postgres')]) {
      expect(statSync(path).mode & 0o077).toBe(0);
      expect(statSync(path).uid).not.toBe(NOBODY.uid);
    }
  } finally {
    await postgres.leave();
  }
});

test.each([
  [
    'the server is killed',
    (folder) => process.kill(Number.parseInt(readFileSync(pidFile(folder), 'utf8'), 10), 'SIGKILL'),
  ],
  ['its socket is cleaned away', (_, { host }) => rmSync(join(host, '.s.PGSQL.5432'))],
])('the record is whole after %s', async (_, harm) => {
  const folder = scratchFolder();
  const before = await joinEmbeddedPostgres(folder);
  await query(before, 'create table kept as select 7 as n');
  harm(folder, before.config);
  const after = await joinEmbeddedPostgres(folder);
  expect(await query(after, 'select n from kept')).toEqual([{ n: 7 }]);
  await before.leave();
  await after.leave();
});

test("a copy of a folder in use gets a server of its own, and leaves the original's alone", async () => {
  const [folder, copy] = [scratchFolder(), scratchFolder()];
  const original = await joinEmbeddedPostgres(folder);
  expect(spawnSync('cp', ['-R', `${folder}/.`, copy]).status).toBe(0);
  const copied = await joinEmbeddedPostgres(copy);
  await query(copied, 'create table only_in_copy ()');
  await copied.leave();
  expect(await query(original, "select to_regclass('only_in_copy') as found")).toEqual([{ found: null }]);
  await original.leave();
});

test('a folder that another host is using is refused', async () => {
  const folder = scratchFolder();
  mkdirSync(join(folder, 'private'));
  writeFileSync(join(folder, 'private', 'host'), 'node-2');
  await expect(joinEmbeddedPostgres(folder)).rejects.toThrow(/node-2 is using this data folder/);
});

test('after a kill -9 the next run finishes, repeats only the calls in hand, and stops the server', async () => {
  const { folder, server, start, run, csv } = await desk({
    embedded: true,
    rows: releases(40),
    server: { behave: () => sleep(20) },
  });
  const first = start('--llm-concurrency', '1');
  await vi.waitUntil(() => server.callCount >= 20, { timeout: 60_000 });
  first.child.kill('SIGKILL');
  await first.done;
  expect(existsSync(pidFile(join(folder, 'data')))).toBe(true);
  expect((await run()).code).toBe(0);
  expect(csv('predictions.csv')).toHaveLength(40);
  expect(server.callCount).toBeLessThanOrEqual(120 + 6);
  expect(existsSync(pidFile(join(folder, 'data')))).toBe(false);
});

// As an ordinary user, every other test here already shows this.
const nobodyCanRunUs = isRoot && spawnSync(process.execPath, [MAIN, '--version'], NOBODY).status === 0;
test.runIf(nobodyCanRunUs)('it works for an ordinary user with a closed home', async () => {
  const home = scratchFolder();
  chownSync(home, NOBODY.uid, NOBODY.gid);
  const result = await tribunal(['migrate'], {
    ...NOBODY,
    cwd: home,
    env: { HOME: home, XDG_DATA_HOME: '' },
  });
  expect(result).toMatchObject({ code: 0, stdout: 'The database is up to date.\n' });
});
