import { expect, test } from 'vitest';
import { openPage, skipsBrowser } from '../../support/browser.ts';
import { releases } from '../../support/desk.ts';
import { installation, until } from '../../support/installation.ts';
import { failing } from '../../support/model-server.ts';
import { serve } from '../../support/served.ts';
import { hasRedis } from '../../support/stores.ts';

const TOKEN = 'token-of-the-test-desk';

/** A server whose risk agent has failed for good on one disclosure. */
async function withFailedJob(store) {
  const behave = ({ agent, prompt }) =>
    agent === 'risk' && prompt.includes('number 0.') ? failing(400, 'prompt is too long') : undefined;
  const site = await installation({ store, server: { behave } });
  const api = await serve(site, ['--with-workers'], { TRIBUNAL_TOKEN: TOKEN });
  const queues = async () => (await api.get('/queues/api/queues')).queues;
  // Asked before the workers have joined, so that their queues appear later.
  await queues();
  await api.ready();
  await api.post('/api/disclosures', { name: 'own', rows: releases(1) });
  const failedQueue = async () => (await queues()).find(({ counts }) => counts.failed > 0)?.name;
  return { server: site.server, api, queues, failedQueue, queue: await until(failedQueue) };
}

test.skipIf(skipsBrowser)(
  'a failed job is retried from Bull Board in a browser, on the embedded queues',
  async () => {
    const { server, api, queues, queue } = await withFailedJob('embedded');
    expect((await queues()).map(({ name }) => name.replace(/-test-model.*/, '')).sort()).toEqual([
      ...['agent-added', 'agent-guidance', 'agent-performance', 'agent-risk', 'aggregate'],
      ...['ingest', 'preprocess', 'prices-yahoo', 'schedule'],
    ]);
    const { page, requests, errors } = await openPage({
      httpCredentials: { username: 'desk', password: TOKEN },
    });
    await page.goto(`${api.url}/queues`);
    await page.getByRole('link', { name: queue }).first().waitFor();
    await page.goto(`${api.url}/queues/queue/${queue}?status=failed`);
    await page.getByText('prompt is too long').first().waitFor();

    server.behave = undefined;
    await page.getByRole('button', { name: 'Retry all' }).click();
    await page.getByRole('button', { name: 'Confirm' }).click();
    await api.reaches('own', 'done');
    expect(errors).toEqual([]);
    expect(requests.filter((url) => !url.startsWith(api.url))).toEqual([]);

    // The model server stands in for another site, whose form the browser sends with the remembered password.
    await page.goto(`${server.url}/models`);
    await page.setContent(
      `<form method="post" action="${api.url}/api/runs/own/cancel"><button>Send</button></form>`,
    );
    const [reply] = await Promise.all([page.waitForResponse(/cancel/), page.getByRole('button').click()]);
    expect(reply.status()).toBe(403);
  },
);

test.skipIf(!hasRedis)(
  'on Redis, a retried job that fails again is shown again, with its new cause',
  async () => {
    const { server, api, queue, failedQueue } = await withFailedJob('redis');
    const failedJob = async () =>
      (await api.get(`/queues/api/queues?activeQueue=${queue}&status=failed`)).queues.find(
        ({ name }) => name === queue,
      ).jobs[0];
    const retry = (path) => api.send(`/queues/api/queues/${queue}/${path}`, { method: 'PUT' });

    expect((await failedJob()).name).toBe('agent:risk: rows:1 (ZZQA, 2024-05-02) in own');

    server.behave = ({ prompt }) =>
      prompt.includes('number 0.') ? failing(400, 'prompt is too long, still') : undefined;
    await retry(`${(await failedJob()).id}/retry`);
    await until(async () => (await failedJob())?.failedReason.includes('still'));
    server.behave = undefined;
    await retry('retry/failed');
    await api.reaches('own', 'done');
    expect(await failedQueue()).toBeUndefined();
  },
);
