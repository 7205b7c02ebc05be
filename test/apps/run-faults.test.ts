import { setTimeout as sleep } from 'node:timers/promises';
import { Redis } from 'ioredis';
import { describe, expect, test, vi } from 'vitest';
import { withRecord } from '../../apps/runtime/record.ts';
import { desk, modelServer, releases } from '../support/desk.ts';
import { completion, failing, saying } from '../support/model-server.ts';
import { freshRedis, hasRedis } from '../support/stores.ts';

const until = (condition) => vi.waitUntil(condition, { timeout: 60_000, interval: 20 });
const slow = { behave: () => sleep(20) };

describe.each(['Postgres', 'Redis'])('with the queues in %s', (backend) => {
  const check = test.skipIf(backend === 'Redis' && !hasRedis);
  const queuedDesk = async (options) =>
    desk({ ...options, env: backend === 'Redis' ? { REDIS_URL: (await freshRedis()).url } : {} });

  check(
    "one agent's refused key holds up only that agent, and a reply without a label fails only its row",
    async () => {
      const risk = await modelServer({ behave: () => failing(401, 'bad key') });
      const malformed = ({ agent, prompt }) =>
        agent === 'performance' && prompt.includes('number 7.') ? saying('Hm.') : undefined;
      const { server, run, csv, database } = await queuedDesk({
        rows: releases(100),
        server: { behave: malformed },
      });

      const blocked = await run('--risk-url', risk.url, '--blocked-after', '4');
      expect(blocked.code).toBe(1);
      expect(blocked.stdout).toContain('100 rows found = 0 scored + 99 waiting + 1 failed');
      expect(blocked.stderr).toMatch(/incomplete.*agent:risk waits on .*401 bad key/);
      expect(csv('predictions.csv')).toEqual([]);
      expect(server.callCount).toBe(201);
      expect(
        await database.query('select distinct stage, state, tries from tribunal.tasks order by 1'),
      ).toEqual([
        { stage: 'agent:performance', state: 'failed', tries: 1 },
        { stage: 'agent:risk', state: 'ready', tries: 0 },
      ]);

      risk.behave = undefined;
      expect((await run('--risk-url', risk.url)).code).toBe(1);
      expect(server.callCount).toBe(203);
      expect(csv('predictions.csv')).toHaveLength(99);
      expect(csv('unscored.csv')).toMatchObject([
        { id: 'release-7', reason: expect.stringContaining('no label, and the last began "Hm."') },
      ]);
    },
  );

  check('Ctrl-C stops cleanly, and the next run asks only what is left', async () => {
    const { server, start, run, csv } = await queuedDesk({ rows: releases(60), server: slow });
    const first = start('--llm-concurrency', '2');
    await until(() => server.callCount >= 20);
    first.child.kill('SIGINT');
    expect(await first.done).toMatchObject({
      code: 130,
      stderr: expect.stringContaining('run the same command'),
    });
    expect(server.callCount).toBeLessThan(180);
    expect((await run()).code).toBe(0);
    expect([csv('predictions.csv').length, server.callCount]).toEqual([60, 180]);
  });
});

test('the first agent being down does not hold up the two that share its model', async () => {
  const performance = await modelServer({ behave: () => failing(503) });
  const { server, run } = await desk({ rows: releases(100) });
  await run('--performance-url', performance.url, '--blocked-after', '6');
  expect(server.callCount).toBe(200);
});

test('a rate limit costs no try, and the run goes on by itself', async () => {
  const { server, start, csv, database } = await desk({ server: { behave: () => failing(429) } });
  const { done } = start();
  await until(() => server.callCount > 18);
  expect(await database.query('select distinct tries from tribunal.tasks')).toEqual([{ tries: 0 }]);
  server.behave = undefined;
  expect((await done).code).toBe(0);
  expect(csv('predictions.csv')).toHaveLength(3);
});

test('a request that fails alone is tried five times, is reported, and is retried by the next run', async () => {
  const poisoned = ({ agent, prompt }) => agent === 'risk' && prompt.includes('number 1.');
  const { server, run, csv } = await desk({
    server: { behave: (call) => (poisoned(call) ? failing(500, 'kernel fault') : undefined) },
  });
  const { code, stdout } = await run();
  expect([code, server.calls.filter(poisoned).length]).toEqual([1, 5]);
  expect(stdout).toContain('3 rows found = 2 scored + 0 waiting + 1 failed');
  expect(csv('unscored.csv')).toMatchObject([
    { id: 'release-1', reason: expect.stringContaining('500 kernel fault') },
  ]);
  server.behave = undefined;
  expect((await run()).code).toBe(0);
  expect(csv('predictions.csv')).toHaveLength(3);
});

test('an answer to a prompt that the server cut is not stored', async () => {
  const { run, database } = await desk({
    rows: [
      {
        ...releases(1)[0],
        text: Array.from({ length: 900 }, (_, n) => `Sales of unit ${n} rose.`).join(' '),
      },
    ],
    server: { behave: () => completion({ label: 'positive', promptTokens: 2048 }) },
  });
  const { code, stderr } = await run();
  expect([code, stderr]).toEqual([
    1,
    expect.stringMatching(/cut the prompt to 2048 tokens.*OLLAMA_CONTEXT_LENGTH/),
  ]);
  expect(await database.query('select from tribunal.answers')).toEqual([]);
});

test('the work of an interrupted run is not done by another run', async () => {
  const { server, start, run, write } = await desk({ rows: releases(200), server: slow });
  const first = start('--llm-concurrency', '1');
  await until(() => server.callCount > 0);
  first.child.kill('SIGINT');
  await first.done;
  const before = server.callCount;
  write(releases(2, 1000));
  expect((await run()).code).toBe(0);
  expect(server.callCount - before).toBe(6);
});

test('--no-workers leaves the work to another process, and says so when there is none', async () => {
  const { server, start, run } = await desk();
  const alone = await run('--no-workers', '--blocked-after', '1');
  expect([alone.code, server.callCount]).toEqual([1, 0]);
  expect(alone.stderr).toMatch(/no worker .* serves preprocess/);
  const results = await Promise.all([start('--no-workers').done, run()]);
  expect([...results.map(({ code }) => code), server.callCount]).toEqual([0, 0, 9]);
});

test('dropped database connections repeat no call', async () => {
  const { server, start, csv, database } = await desk({ rows: releases(60), server: slow });
  const { done } = start('--llm-concurrency', '2');
  await until(() => server.callCount >= 20);
  await database.query(
    'select pg_terminate_backend(pid) from pg_stat_activity where datname = current_database() and pid <> pg_backend_pid()',
  );
  expect((await done).code).toBe(0);
  expect([csv('predictions.csv').length, server.callCount]).toEqual([60, 180]);
});

test.skipIf(!hasRedis)('a wiped Redis loses nothing and repeats no call', async () => {
  const { url } = await freshRedis();
  const { server, start, csv } = await desk({ rows: releases(60), server: slow, env: { REDIS_URL: url } });
  const { done } = start('--llm-concurrency', '2');
  await until(() => server.callCount >= 20);
  const redis = new Redis(url);
  expect(await redis.dbsize()).toBeGreaterThan(0);
  await redis.flushall();
  redis.disconnect();
  expect((await done).code).toBe(0);
  expect([csv('predictions.csv').length, server.callCount]).toEqual([60, 180]);
});

test('a database from a newer Tribunal is refused', async () => {
  const { run, database } = await desk();
  await withRecord({ databaseUrl: database.url }, async () => {});
  await database.query(
    "insert into tribunal_migrations.__drizzle_migrations (hash, created_at) values ('next', 9e15)",
  );
  expect(await run()).toMatchObject({ code: 1, stderr: expect.stringContaining('newer Tribunal') });
});

test('a new run tries again a disclosure that failed in another, and stores any reply', async () => {
  const { run, server, write, database } = await desk({ rows: releases(1) });
  server.behave = () => failing(400, 'the prompt is too long');
  expect((await run()).code).toBe(1);
  const rationale = 'NUL \0, half \ud83d, and a plain \\u0000.';
  server.behave = () => completion({ label: 'neutral', rationale });
  write(releases(2));
  expect((await run()).code).toBe(0);
  const [stored] = await database.query('select rationale, replies from tribunal.answers');
  expect(stored.rationale).toBe('NUL  , half \ufffd, and a plain \\u0000.');
  // The reply was stopped at the sentence's full stop.
  expect(JSON.parse(`${stored.replies[0].content}."}`).rationale).toBe(rationale);
});
