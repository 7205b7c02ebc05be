import { appendFileSync, cpSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { releases, withWeeklyReturns } from '../support/desk.ts';
import { installation, until } from '../support/installation.ts';
import { failing } from '../support/model-server.ts';
import { hasRedis } from '../support/stores.ts';
import { writeTinyFinbert } from '../support/tiny-models.ts';

async function cluster(rows, options) {
  const site = await installation({ store: 'redis', ...options });
  site.write('rows.jsonl', rows);
  const settled = (name, state) =>
    expect.poll(async () => (await site.status(name)).state, { timeout: 60_000, interval: 200 }).toBe(state);
  return { ...site, settled };
}

describe.skipIf(!hasRedis)('a cluster', () => {
  test('roles run apart, a missing one is called out, and the submitter needs no model', async () => {
    const { folder, worker, start, command, status, settled, server, csv } = await cluster(releases(20), {
      empty: true,
    });
    await writeTinyFinbert(join(folder, 'tone'));
    const tone = ['--finbert-model', 'tone', '--cache-dir', 'cache'];
    const bare = { TRIBUNAL_LLM_URL: '', TRIBUNAL_NO_FINBERT: '' };
    await Promise.all([
      worker(['agent:performance', 'agent:guidance']),
      worker(['agent:risk']),
      worker(['finbert', ...tone], bare),
      worker(['preprocess'], bare),
    ]);
    const submitted = await start(['backfill', 'rows.jsonl'], bare).done;
    expect(submitted.stdout).toContain('Submitted backfill-1: 20 rows');

    await until(() => server.callCount === 60);
    await expect
      .poll(async () => (await status('backfill-1')).unserved, { timeout: 30_000 })
      .toEqual(['aggregate']);
    const { stdout } = await command('status');
    expect(JSON.parse((await command('status', 'backfill-1', '--json')).stdout).runs).toMatchObject([
      { name: 'backfill-1', unserved: ['aggregate'] },
    ]);
    expect(stdout).toContain('No worker serves aggregate');
    expect(stdout).toMatch(/finbert +│ .*tone +│ cpu/);
    await worker(['aggregate'], bare);
    await settled('backfill-1', 'done');
    expect((await command('report')).code).toBe(0);
    expect(csv('results/backfill-1/judgments.csv').filter((row) => row.finbert_label)).toHaveLength(20);
    expect(server.callCount).toBe(60);
  });

  test('pause, resume, cancel and retry steer one backfill and leave the other alone', async () => {
    let broken = true;
    const behave = ({ prompt }) =>
      broken && prompt.includes('number 1001.') ? failing(400, 'prompt is too long') : sleep(30);
    const { worker, command, status, settled, server, write } = await cluster(releases(400), {
      server: { behave },
    });
    write('other.jsonl', releases(3, 1000));
    await worker(['all', '--llm-concurrency', '1']);
    await command('backfill', 'rows.jsonl', '--name', 'big');
    await until(() => server.callCount > 0);
    await command('pause', 'big');
    await command('backfill', 'other.jsonl', '--name', 'small');
    await settled('small', 'incomplete');
    const paused = await status('big');
    expect((await status('small')).failures).toContainEqual({
      stage: 'agent:risk',
      count: 1,
      cause: expect.stringContaining('too long'),
    });
    broken = false;
    expect((await command('retry', 'small')).stdout).toContain('3 failed tasks');
    await settled('small', 'done');
    expect(await status('big')).toMatchObject({ state: 'paused', scored: paused.scored });

    await command('resume', 'big');
    await expect
      .poll(async () => (await status('big')).scored, { timeout: 30_000 })
      .toBeGreaterThan(paused.scored);
    await command('cancel', 'big');
    const { state, scored, cancelled, waiting } = await status('big');
    expect([state, scored + cancelled, waiting]).toEqual(['cancelled', 400, 0]);
    expect(await command('report', 'big')).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/0 waiting \+ 0 failed \+ [1-9]\d* cancelled/),
    });
    expect(await command('pause', 'nothing')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('nothing is named'),
    });
  });

  test('on SIGTERM a worker finishes the calls in hand, and past its deadline hands them back', async () => {
    let waitMs = 1000;
    const { worker, command, server, database } = await cluster(releases(4), {
      server: { behave: ({ isProbe }) => sleep(isProbe ? 0 : waitMs) },
    });
    const polite = await worker(['all', '--llm-concurrency', '1']);
    await command('backfill', 'rows.jsonl');
    await until(() => server.callCount > 0);
    polite.child.kill('SIGTERM');
    expect((await polite.done).code).toBe(0);
    expect(await database.query('select from tribunal.answers')).toHaveLength(server.callCount);

    waitMs = 600_000;
    const before = server.callCount;
    const hurried = await worker(['all', '--drain', '1']);
    await until(() => server.callCount > before);
    hurried.child.kill('SIGTERM');
    expect((await hurried.done).code).toBe(0);
    expect(await database.query('select distinct tries, claimed_by from tribunal.tasks')).toEqual([
      { tries: 0, claimed_by: null },
    ]);
  });

  test("two workers share an endpoint's request limit", async () => {
    const times = [];
    const { worker, command } = await cluster(releases(4), {
      server: { behave: () => void times.push(Date.now()) },
    });
    await Promise.all([worker(['all', '--llm-rpm', '300']), worker(['agent', '--llm-rpm', '300'])]);
    await command('backfill', 'rows.jsonl', '--wait');
    expect(times).toHaveLength(12);
    expect(times[11] - times[1]).toBeGreaterThanOrEqual(9 * 200);
  });

  test('one more filing and an edited prompt cost 203 answers, and a rate limit costs no try', async () => {
    const { folder, worker, command, start, server, write, database } = await cluster(releases(200), {
      server: { keepCalls: false },
    });
    await worker();
    await command('backfill', 'rows.jsonl', '--wait');
    write('rows.jsonl', releases(201));
    cpSync('prompts/default', join(folder, 'prompts'), { recursive: true });
    appendFileSync(join(folder, 'prompts', 'risk.txt'), 'Be strict.');
    server.behave = () => failing(429);
    const second = start(['backfill', 'rows.jsonl', '--prompts', 'prompts', '--wait']);
    await until(() => server.callCount > 700);
    expect(await database.query('select distinct tries from tribunal.tasks')).toEqual([{ tries: 0 }]);
    server.behave = undefined;
    expect((await second.done).code).toBe(0);
    expect(await database.query('select count(*)::int from tribunal.answers')).toEqual([{ count: 803 }]);
  });
});

test('aggregators are stored by version, promoted and rolled back, and a run promotes none', async () => {
  const rows = withWeeklyReturns(releases(60), '2024-01-02');
  const { command } = await cluster(rows, { store: 'postgres' });
  const versions = async () => JSON.parse((await command('aggregators', '--json')).stdout);
  await command('run', 'rows.jsonl');
  expect(await versions()).toMatchObject([{ version: 1, target: 'reaction', promoted: false }]);
  expect((await command('train', 'run-1', '--promote')).stdout).toContain(
    'version 2, for the tradable return',
  );
  expect(JSON.parse((await command('train', '--to', '2024-11-30', '--json')).stdout)).toMatchObject({
    version: 3,
    rows: { labelled: 48 },
  });
  await command('promote', '3');
  expect((await versions()).map(({ promoted }) => promoted)).toEqual([true, false, false]);
  expect((await command('rollback')).stdout).toContain('Version 2 is in service');
  expect(await command('promote', '9')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('no aggregator version 9'),
  });
  expect(await command('train', '--to', '2024-02-01')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('30'),
  });
});
