import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { expect, test } from 'vitest';
import { startScheduler } from '../../../apps/scheduler/scheduler.ts';
import { formatNewYork } from '../../../core/market/time.ts';
import { onAlarm, SCHEDULE_QUEUE, setAlarms } from '../../../workers/queue/schedule.ts';
import { releases } from '../../support/desk.ts';
import { filing, installation, until } from '../../support/installation.ts';
import { liveDesk, setClock } from '../../support/live-desk.ts';
import { hasRedis } from '../../support/stores.ts';

const STORES = hasRedis ? ['postgres', 'redis'] : ['postgres'];

async function alarmsOf(broker) {
  const alarms = await broker.queue(SCHEDULE_QUEUE).getJobSchedulers();
  return alarms.map(({ next }) => formatNewYork(next)).sort();
}

test.each(STORES)("alarms in %s keep New York's time across a change of clocks", async (store) => {
  const live = await liveDesk({ at: '2024-03-09T12:00', store, workers: false });
  const { broker } = live.desk.session.pipeline;
  await setAlarms(broker, { nightly: ['03:30'], 'pre-open': ['08:00'] });
  expect(await alarmsOf(broker)).toEqual(['2024-03-10T03:30:00-04:00', '2024-03-10T08:00:00-04:00']);

  setClock('2024-03-11T08:40');
  await setAlarms(broker, { nightly: [], 'pre-open': ['08:45'] });
  setClock('2024-03-11T08:44:59');
  const wakes = [];
  const stop = onAlarm(broker, () => wakes.push(formatNewYork(Date.now())));
  await until(() => wakes.length > 0);
  await stop();
  expect(wakes[0] >= '2024-03-11T08:45').toBe(true);
  expect(await alarmsOf(broker)).toEqual(['2024-03-12T08:45:00-04:00']);
});

test.skipIf(!hasRedis)('two schedulers and a wiped Redis leave each round and each filing once', async () => {
  const filings = [filing(1, 1, '20240506162000'), filing(2, 2, '20240507070000')];
  const live = await liveDesk({ at: '2024-05-07T08:50', store: 'redis', edgar: { filings }, workers: false });
  const hosts = await Promise.all([live.open(), live.open()]);
  await Promise.all(hosts.map(({ session, flags }) => startScheduler(session, flags)));
  const { broker } = live.desk.session.pipeline;
  await live.startWorkers(['ingest', 'preprocess']);
  await until(async () => (await live.database.query('select from tribunal.readings')).length === 2);
  const alarms = await alarmsOf(broker);
  expect(alarms).toEqual(['2024-05-08T03:30:00-04:00', '2024-05-08T08:45:00-04:00']);

  const redis = new Redis(live.env.REDIS_URL);
  await redis.flushall();
  redis.disconnect();
  await live.startWorkers();
  await until(async () => (await live.rounds()).every(({ status }) => status === 'complete'));
  await until(async () => (await alarmsOf(broker)).length === 2);

  expect(await live.rounds()).toMatchObject([
    { name: 'nightly-2024-05-06', found: 1, signalled: 1, tries: 1 },
    { name: 'pre-open-2024-05-07', found: 1, signalled: 1, tries: 1 },
  ]);
  expect(live.logs.filter(({ status }) => status === 'complete')).toHaveLength(2);
  expect([live.server.callCount, live.downloads().length]).toEqual([6, 2]);
});

test('with no settings, --once scores in the embedded record and exits, and status shows the round', async () => {
  const site = await installation({ store: 'embedded' });
  mkdirSync(join(site.folder, 'inbox'));
  writeFileSync(join(site.folder, 'inbox', 'new.jsonl'), JSON.stringify(releases(1)[0]));
  const done = await site.command(
    'scheduler',
    '--watch-folder',
    'inbox',
    '--settle',
    '0.1',
    '--once',
    'pre-open',
  );
  const [, name, path] = /^(\S+): 1 disclosure scored\. The signal is (.+)\.\n$/.exec(done.stdout) ?? [];
  expect(done).toMatchObject({ code: 0, stderr: expect.stringContaining('does the scoring itself') });
  expect(site.csv(path)).toMatchObject([{ id: 'release-0', late: '1', sample: 'later', link: '' }]);
  expect((await site.command('status')).stdout).toMatch(new RegExp(`${name} .* complete +│ 1 +│ 1 `));
});

test('a resident scheduler scores a file that arrives, and stops cleanly', async () => {
  const site = await installation();
  const inbox = join(site.folder, 'inbox');
  mkdirSync(inbox);
  const scheduler = site.start(['scheduler', '--watch-folder', inbox, '--settle', '0.1']);
  await until(() => scheduler.output.stderr.includes('nothing new was filed'));
  expect(scheduler.output.stderr).toContain('nothing is scored until');
  await site.worker();
  writeFileSync(join(inbox, 'new.jsonl'), JSON.stringify(releases(1)[0]));
  await until(() => scheduler.output.stderr.includes('1 disclosure scored'));
  scheduler.child.kill('SIGTERM');
  expect((await scheduler.done).code).toBe(0);
});

test('--once fails when the feed does', async () => {
  const site = await installation({ edgar: { behave: () => ({ status: 200, body: '' }) } });
  const done = await site.command('scheduler', '--ciks', '1', '--once', 'pre-open');
  expect(done).toMatchObject({ code: 1, stdout: '' });
  const [, name] = /error: the feed failed in (\S+), and the next round makes it up/.exec(done.stderr);
  expect(['csv', 'json'].map((kind) => existsSync(join(site.folder, 'signals', `${name}.${kind}`)))).toEqual([
    false,
    true,
  ]);
});

test('a scheduler that is killed and started again at once still does the scoring', async () => {
  const site = await installation({ store: 'embedded' });
  mkdirSync(join(site.folder, 'inbox'));
  const args = ['scheduler', '--watch-folder', 'inbox', '--settle', '0.1'];
  const killed = site.start(args);
  await until(() => killed.output.stderr.includes('scheduler ready'));
  killed.child.kill('SIGKILL');
  await killed.done;
  site.write('inbox/new.jsonl', releases(1));
  const again = site.start(args);
  await until(() => again.output.stderr.includes('scheduler ready'));
  expect(again.output.stderr).toContain('does the scoring itself');
  await until(() => again.output.stderr.includes('1 disclosure scored'));
  again.child.kill('SIGTERM');
  expect((await again.done).code).toBe(0);
});
