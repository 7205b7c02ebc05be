import { describe, expect, test } from 'vitest';
import { listHoldups } from '../../apps/operations/runs/holdups.ts';
import { ledgerOf, limitDay } from '../../apps/operations/runs/spending.ts';
import { modelServer, releases } from '../support/desk.ts';
import { until } from '../support/installation.ts';
import { failing, replyTo, saying } from '../support/model-server.ts';
import { dollarsFor, PRICES, payingDesk } from '../support/paying-desk.ts';

const ROLES = ['preprocess', 'agent', 'aggregate'];
/** It tells its context, so that no probe is long. */
const VLLM = [{ id: 'test-model', owned_by: 'vllm', max_model_len: 32_768 }];

const billedBy = (calls) => dollarsFor(calls.map(({ prompt }) => replyTo(prompt).usage));
const totalOf = (lines, field) => lines.reduce((sum, line) => sum + line[field], 0);

async function site() {
  const server = await modelServer({ models: VLLM });
  return { server, ...(await payingDesk(server)) };
}

test('four workers stop at or under the limit, and go on under a higher one with no call repeated', async () => {
  const { server, worker, backfill, reaches, steer, db } = await site();
  await backfill('b', releases(40), [...PRICES, '--max-cost', '12']);
  const ownProbes = [...server.probes];
  const [first] = await Promise.all([ROLES, ['agent'], ['agent'], ['agent']].map((roles) => worker(roles)));
  const paused = await reaches('b', 'paused');
  const billed = billedBy([...ownProbes, ...server.calls]);
  expect(billed).toBeLessThanOrEqual(12);
  expect(billed).toBeGreaterThan(9);
  expect(paused.spending).toMatchObject({
    dollars: expect.closeTo(billed, 6),
    limit: 12,
    estimated_calls: 0,
  });
  expect(paused.halted).toMatch(/limit of \$12\.00; go on with `tribunal resume b --max-cost DOLLARS`/);
  expect(await listHoldups(first.session.pipeline)).toMatchObject([{ kind: 'limit' }]);

  expect(await steer('b', 'resume', { maxCost: 1000 })).toMatch(/limit of \$1,000\.00/);
  await reaches('b', 'done');
  expect(server.callCount).toBe(120);
  const { lines } = await ledgerOf(db, {});
  expect(lines.map(({ run, model }) => [run, model])).toEqual([
    [null, 'test-model'],
    ['b', 'test-model'],
  ]);
  expect(totalOf(lines, 'dollars')).toBeCloseTo(billedBy([...server.probes, ...server.calls]), 6);
});

test('the ledger has bad replies and second tries, no refusal, and a shared call once', async () => {
  const { server, worker, backfill, reaches, db } = await site();
  const seen = new Set();
  const firstReplies = {
    0: { ...saying('No label.'), usage: { prompt_tokens: 7000, completion_tokens: 2, total_tokens: 7100 } },
    1: failing(500),
    2: { body: { note: 'no completion, and no counts' } },
  };
  server.behave = ({ prompt, agent }) =>
    agent === 'risk' && seen.size < seen.add(prompt).size
      ? firstReplies[/number (\d)/.exec(prompt)[1]]
      : null;
  await backfill('limited', releases(4), [...PRICES, '--max-cost', '2']);
  await backfill('free', releases(4));
  await worker(ROLES);
  const free = await reaches('free', 'done');
  const { lines } = await ledgerOf(db, {});
  expect(server.callCount).toBe(15);
  expect(totalOf(lines, 'calls')).toBe(14 + server.probes.length);
  expect(free.spending.estimated_calls).toBe(1);
  expect(free.spending.prompt_tokens).toBeGreaterThan(7000);
  expect(free.spending.reply_tokens).toBeGreaterThan(100 + 200);
  expect((await reaches('limited', 'done')).spending.calls).toBe(3);
});

test("a dead worker's calls count at their worst, and hold nothing up", async () => {
  const { worker, backfill, reaches, query, steer, server } = await site();
  await backfill('b', releases(3), [...PRICES, '--max-cost', '50']);
  await query(`
    insert into tribunal.reservations select gen_random_uuid(), meter, day, run, model, false, 1000, 4000, 1, 1, 49500, 0,
      gen_random_uuid(), now() + '10 min' from tribunal.ledger`);
  await worker(ROLES);
  const { spending } = await reaches('b', 'paused');
  expect([server.callCount, spending.estimated_calls, spending.dollars > 49.5]).toEqual([0, 1, true]);
  await steer('b', 'resume', { maxCost: 'none' });
  expect((await reaches('b', 'done')).spending.limit).toBeNull();
});

test('the daily limit holds a worker that was never told of it, and lets go the next day', async () => {
  const { server, worker, backfill, reaches, status, query, db } = await site();
  await backfill('b', releases(5), [...PRICES, '--max-daily-cost', '4']);
  await worker(ROLES);
  const probes = server.probes.length;
  const outage = await until(async () => (await status('b')).stages.find((stage) => stage.outage)?.outage);
  expect(outage).toMatch(/^the daily limit of \$4\.00.*midnight in New York/);
  expect(billedBy([...server.probes, ...server.calls])).toBeLessThanOrEqual(4);
  await until(async () => {
    await query('update tribunal.ledger set day = day - 1, meter = gen_random_uuid()');
    return (await status('b')).state === 'done';
  });
  expect([server.callCount, server.probes.length]).toEqual([15, probes]);
  await limitDay(db, 'none');
  await reaches('b', 'done');
  expect((await ledgerOf(db, {})).today.limit).toBeNull();
});

describe('a limit that cannot be kept', () => {
  test('is refused before any call', async () => {
    const { server, backfill, worker, db } = await site();
    const rows = releases(1);
    await expect(backfill('b', rows, ['--max-cost', '5'])).rejects.toThrow(/--max-cost.*--input-price/);
    await expect(backfill('b', rows, ['--max-cost', '5', '--input-price', '1'])).rejects.toThrow(/prices/);
    await expect(worker(['agent'], '--max-daily-cost', '5')).rejects.toThrow(/--max-daily-cost.*prices/);
    await expect(limitDay(db, 5)).rejects.toThrow(/prices of any model/);
    await expect(backfill('b', rows, [...PRICES, '--max-cost', '0.5'])).rejects.toThrow(/probe.*\$0\.50/);
    await limitDay(db, 5);
    server.models = [{ ...VLLM[0], id: 'other-model' }];
    await expect(backfill('b', rows)).rejects.toThrow(/daily limit.*prices of other-model/);
    expect([server.probes.length, server.callCount]).toEqual([0, 0]);
  });
});
