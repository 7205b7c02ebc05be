import { createHmac } from 'node:crypto';
import { expect, test } from 'vitest';
import { openScheduler } from '../../../apps/scheduler/open-scheduler.ts';
import { runDueRounds } from '../../../apps/scheduler/rounds.ts';
import { publishSignals } from '../../../apps/scheduler/signals.ts';
import { deliverDue, webhookOf } from '../../../apps/scheduler/webhook.ts';
import { filing, until } from '../../support/installation.ts';
import { liveDesk, newYork, setClock } from '../../support/live-desk.ts';
import { failing } from '../../support/model-server.ts';
import { PATH, SECRET, startReceiver } from '../../support/webhook-receiver.ts';

async function deskWithWebhook(options) {
  const receiver = await startReceiver();
  const args = ['--tickers', 'AAA,BBB', ...receiver.args];
  const live = await liveDesk({ at: '2024-05-07T03:30', args, ...options });
  const deliverAt = (time, desk = live.desk) => {
    setClock(time);
    return deliverDue(desk.session, desk.webhook);
  };
  return { live, receiver, deliverAt };
}

test('a call is signed, follows no redirect, backs off, outlives its scheduler, and leaks nothing', async () => {
  const { live, receiver, deliverAt } = await deskWithWebhook({
    edgar: { filings: [filing(1, 1, '20240506162000')] },
  });
  await live.wakeAt('2024-05-07T03:30');
  receiver.status = 307;
  await deliverAt('2024-05-07T03:35:00');
  expect(await live.rounds()).toMatchObject([
    { webhook: 'pending', webhook_error: expect.stringContaining('307') },
  ]);
  receiver.status = 0;
  await deliverAt('2024-05-07T03:36:00');
  await deliverAt('2024-05-07T03:36:06');
  expect(receiver.calls).toHaveLength(2);
  const dump = JSON.stringify([live.logs, await live.database.query('select * from tribunal.deliveries')]);
  expect(dump).toContain('cannot be reached');
  for (const secret of [SECRET, PATH, live.desk.webhook.url.host]) expect(dump).not.toContain(secret);

  receiver.status = 204;
  const { session, flags } = await live.open();
  const restarted = await openScheduler(session, flags);
  await deliverAt('2024-05-07T03:40', restarted);
  await deliverAt('2024-05-07T05:00', restarted);
  expect(receiver.calls.map(({ path, id }) => [path, id])).toEqual(
    Array(3).fill([PATH, receiver.calls[0].id]),
  );
  const { headers, body, ...call } = receiver.calls[2];
  const signed = createHmac('sha256', SECRET).update(`${headers['tribunal-timestamp']}.${body}`);
  expect(headers['tribunal-signature']).toBe(`sha256=${signed.digest('hex')}`);
  expect(headers['tribunal-timestamp'] * 1000).toBeGreaterThanOrEqual(newYork('2024-05-07T03:40'));
  expect(call).toMatchObject({
    status: 'complete',
    rows: [{ ticker: 'AAA', sample: 'live', probability: null }],
  });
  expect(await live.rounds()).toMatchObject([{ webhook: 'delivered', webhook_error: null }]);
});

test('each change of a round is posted once and in order, with only the rows that are new', async () => {
  const filings = [filing(1, 1, '20240506162000'), filing(2, 2, '20240506162000', { text: 'A recall.' })];
  const { live, receiver, deliverAt } = await deskWithWebhook({
    edgar: { filings, indexedThrough: '2024-05-03' },
  });
  live.server.behave = ({ prompt }) => (prompt.includes('A recall') ? failing(401) : undefined);
  for (const time of ['03:30', '03:32']) await live.wakeAt(`2024-05-07T${time}`);
  live.edgar.indexedThrough = '2024-05-06';
  setClock('2024-05-07T03:40');
  await runDueRounds(live.desk);
  const predicted = (count) =>
    until(async () => (await live.database.query('select from tribunal.predictions')).length === count);
  await predicted(1);
  await live.wakeAt('2024-05-07T03:55');
  live.server.behave = undefined;
  await predicted(2);
  await publishSignals(live.desk, true);
  await live.wakeAt('2024-05-07T08:45');
  await deliverAt('2024-05-07T08:46');

  expect(receiver.calls.map(({ status, rows }) => [status, ...rows.map(({ ticker }) => ticker)])).toEqual([
    ['feed_failed'],
    ['incomplete', 'AAA'],
    ['complete', 'BBB'],
    ['nothing_filed'],
  ]);
});

test('a call is dropped after three days', async () => {
  const { live, receiver, deliverAt } = await deskWithWebhook({ workers: false });
  await live.wakeAt('2024-05-07T03:30');
  receiver.status = 500;
  for (const day of ['09', '10', '11']) await deliverAt(`2024-05-${day}T04:00`);
  expect(receiver.calls).toHaveLength(2);
  expect(await live.rounds()).toMatchObject([{ webhook: 'abandoned' }]);
});

test.each([
  ['hooks/path-token', SECRET, /not an address/],
  ['http://desk:path-token@localhost/', SECRET, /user and password/],
  ['http://localhost/path-token', undefined, /always signed/],
])('the settings %s, %s are refused without being repeated', (webhookUrl, webhookSecret, message) => {
  expect(() => webhookOf({ webhookUrl, webhookSecret })).toThrow(message);
  expect(() => webhookOf({ webhookUrl, webhookSecret })).not.toThrow(/path-token/);
});
