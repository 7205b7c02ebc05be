import { Redis } from 'ioredis';
import { expect, onTestFinished, test, vi } from 'vitest';
import { releases } from '../../support/desk.ts';
import { installation, until } from '../../support/installation.ts';
import { failing, saying } from '../../support/model-server.ts';
import { serve } from '../../support/served.ts';
import { hasRedis } from '../../support/stores.ts';

/** `status`, `/ready`, the metrics and the pages all come to name the cause, and not `untold`. Gives what they say. */
function toldEverywhere(site, api, cause, untold) {
  return vi.waitFor(
    async () => {
      const told = await Promise.all(
        ['/ready', '/metrics', '/', '/runs/b'].map(async (path) => (await api.send(path)).body.text()),
      );
      for (const words of told) expect(words).toMatch(cause);
      const { stdout } = await site.command('status', 'b');
      expect(stdout).toMatch(cause);
      const all = [...told, stdout].join('\n');
      if (untold) expect(all).not.toMatch(untold);
      return all;
    },
    { timeout: 60_000, interval: 300 },
  );
}

async function served(options, flags = []) {
  const site = await installation(options);
  site.write('rows.jsonl', releases(40));
  const api = await serve(site, ['--with-workers', ...flags]);
  await api.ready();
  return { site, api, submit: () => site.command('backfill', 'rows.jsonl', '--name', 'b') };
}

test.skipIf(!hasRedis)('a full Redis is named, and the work goes on once it has room', async () => {
  const { site, api, submit } = await served({ store: 'redis' });
  const redis = new Redis(site.env.REDIS_URL);
  onTestFinished(() => redis.disconnect());
  await redis.config('SET', 'maxmemory', '1');
  expect((await submit()).code).toBe(0);
  expect(await toldEverywhere(site, api, /Redis, which is out of memory/)).toContain('tribunal_queues_up 0');
  expect(await api.get('/ready')).toMatchObject({ status: 503, queues: false });
  await redis.config('SET', 'maxmemory', '0');
  await api.reaches('b', 'done');
  await until(async () => (await api.get('/ready')).holdups.length === 0);
  expect(site.server.callCount).toBe(120);
});

test('a queue that is paused in Bull Board is named', async () => {
  const { site, api, submit } = await served();
  await api.send('/queues/api/queues');
  await api.send('/queues/api/queues/aggregate/pause', { method: 'PUT' });
  await submit();
  await toldEverywhere(site, api, /paused in Bull Board/);
});

test('a hung server is named', async () => {
  const server = { behave: () => new Promise(() => {}) };
  const { site, api, submit } = await served({ server }, ['--llm-timeout', '1']);
  await submit();
  await toldEverywhere(site, api, /no reply within 1 s/);
});

test('broken replies are named, and `retry` goes on', async () => {
  const behave = ({ isProbe }) => (isProbe ? undefined : saying('No comment.'));
  const { site, api, submit } = await served({ server: { behave } }, ['--llm-concurrency', '2']);
  await submit();
  await toldEverywhere(site, api, /no usable reply for 10 disclosures in a row.*No comment/);
  site.server.behave = undefined;
  await until(async () => (await site.status('b')).stages.every(({ running }) => running === 0));
  await api.post('/api/runs/b/retry', {});
  await api.reaches('b', 'done');
  expect((await api.get('/ready')).holdups).toEqual([]);
});

test('an outage at start-up is named, and only its kind is told without the token', async () => {
  const { site, api, submit } = await served({ server: { behave: () => failing(500, 'CUDA error') } });
  await submit();
  await until(() => site.server.callCount > 0);
  await (api.child.kill('SIGTERM') && api.done);
  const again = await serve(site, ['--with-workers']);
  await toldEverywhere(site, again, /500 CUDA error/, /tribunal worker|still loading/);
  const posted = await again.post('/api/disclosures', { rows: releases(1) });
  expect(JSON.stringify(posted)).toMatch(/503.*500 CUDA error/);
  const guarded = await serve(site, [], { TRIBUNAL_TOKEN: 'a-long-enough-secret-token' });
  expect((await guarded.get('/ready')).holdups).toEqual([{ kind: 'outage' }]);
  site.server.behave = undefined;
  await again.reaches('b', 'done');
});
