import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { desk, hugeTable, releases, SMALL_HEAP } from '../support/desk.ts';
import { installation, until } from '../support/installation.ts';
import { serve } from '../support/served.ts';
import { postgresOf } from '../support/stores.ts';

/** Holds every question until it is let go. */
function heldCalls(server) {
  let letGo = null;
  const held = new Promise((resolve) => {
    letGo = () => resolve();
  });
  server.behave = ({ isProbe }) => (isProbe ? undefined : held);
  return letGo;
}

const distinctCalls = ({ calls }) => new Set(calls.map(({ prompt }) => prompt)).size;

test('after a pause no call begins, and a restart between pause and resume repeats none', async () => {
  const site = await installation();
  const { server, database } = site;
  site.write('rows.jsonl', releases(50));
  const letGo = heldCalls(server);
  const first = await site.worker();
  await site.command('backfill', 'rows.jsonl', '--name', 'b');
  await until(() => server.callCount === 32);
  await site.command('pause', 'b');
  letGo();
  await until(
    async () =>
      (await database.query('select from tribunal.tasks where claimed_by is not null')).length === 0,
  );
  expect([server.callCount, (await database.query('select from tribunal.answers')).length]).toEqual([32, 32]);
  first.child.kill('SIGTERM');
  await first.done;
  await site.worker();
  await site.command('resume', 'b');
  await until(async () => (await site.status('b')).state === 'done');
  expect(server.callCount).toBe(150);
});

describe('SIGTERM to `run`', () => {
  async function stoppedInFlight() {
    const made = await desk({ rows: releases(40) });
    const letGo = heldCalls(made.server);
    const started = made.start();
    await until(() => made.server.callCount === 32);
    started.child.kill('SIGTERM');
    await until(() => started.output.stderr.includes('Press Ctrl-C again'));
    // Claims are renewed every 3 s, so two renewals outlast any short deadline.
    const claimsEnd = async () =>
      (await made.database.query('select max(not_before) from tribunal.tasks'))[0].max;
    const before = await claimsEnd();
    await until(async () => (await claimsEnd()) - before > 4000);
    return { ...made, ...started, letGo };
  }

  test('stores the calls in flight however long they take, and begins no other', async () => {
    const { server, done, run, letGo } = await stoppedInFlight();
    letGo();
    expect([(await done).code, server.callCount]).toEqual([143, 32]);
    expect([(await run()).code, server.callCount]).toEqual([0, 120]);
  });

  test('and a second signal drop them, and hand their tasks back', async () => {
    const { child, done, database } = await stoppedInFlight();
    child.kill('SIGTERM');
    expect((await done).code).toBe(143);
    expect(await database.query('select distinct tries, claimed_by from tribunal.tasks')).toEqual([
      { tries: 0, claimed_by: null },
    ]);
  });
});

describe('the embedded Postgres comes back from kill -9, and the answers in hand are stored', () => {
  test('under `run`', async () => {
    const { server, start, folder, csv } = await desk({ rows: releases(50), embedded: true });
    const letGo = heldCalls(server);
    const { done } = start();
    await until(() => server.callCount === 32);
    process.kill(postgresOf(join(folder, 'data')).pid, 'SIGKILL');
    letGo();
    expect([(await done).code, csv('predictions.csv').length, server.callCount]).toEqual([0, 50, 150]);
    expect(postgresOf(join(folder, 'data'))).toBeUndefined();
  });

  test('under `serve`, with a worker beside it', async () => {
    const site = await installation({ store: 'embedded' });
    site.write('rows.jsonl', releases(50));
    const letGo = heldCalls(site.server);
    const [api, worker] = await Promise.all([serve(site), site.worker(['agent'])]);
    await api.ready();
    await site.command('backfill', 'rows.jsonl', '--name', 'b');
    await until(() => site.server.callCount >= 32);
    process.kill(postgresOf(site.env.TRIBUNAL_DATA_DIR).pid, 'SIGKILL');
    letGo();
    await api.reaches('b', 'done');
    expect(site.server.callCount).toBe(150);
    for (const { child, done } of [api, worker]) await (child.kill('SIGTERM') && done);
    expect(postgresOf(site.env.TRIBUNAL_DATA_DIR)).toBeUndefined();
  });
});

test('a text that exhausts the memory fails by name, and takes no other row or call with it', async () => {
  const rows = [...releases(20), hugeTable(), ...releases(19, 20)];
  const { server, run, csv } = await desk({ rows, env: { NODE_OPTIONS: SMALL_HEAP } });
  expect((await run()).code).toBe(1);
  expect(csv('unscored.csv')).toMatchObject([
    { id: 'huge-table', state: 'failed', reason: expect.stringMatching(/^preprocess: .*out of memory/) },
  ]);
  expect([csv('predictions.csv').length, server.callCount, distinctCalls(server)]).toEqual([39, 117, 117]);
});

test('a task that kills its worker fails by name, and the others finish', async () => {
  const site = await installation();
  site.write('rows.jsonl', releases(6));
  let worker = await site.worker();
  site.server.behave = ({ agent, prompt }) => {
    if (agent !== 'guidance' || !prompt.includes('number 2.')) return undefined;
    worker.child.kill('SIGKILL');
    return new Promise(() => {});
  };
  await site.command('backfill', 'rows.jsonl', '--name', 'b');
  for (let deaths = 0; deaths < 3; deaths++) {
    await worker.done;
    // As if the 15 seconds of its claims had passed.
    await site.database.query('update tribunal.tasks set not_before = now()');
    worker = site.start(['worker', 'all']);
  }
  await until(async () => (await site.status('b')).state === 'incomplete');
  expect(await site.status('b')).toMatchObject({
    scored: 5,
    failures: [{ stage: 'agent:guidance', count: 1, cause: expect.stringContaining('its worker died') }],
  });
});
