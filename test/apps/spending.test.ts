import { expect, test } from 'vitest';
import { estimateFiles } from '../../apps/operations/runs/estimate.ts';
import { listHoldups } from '../../apps/operations/runs/holdups.ts';
import { ledgerOf, limitDay } from '../../apps/operations/runs/spending.ts';
import { UNREPORTED } from '../../apps/runtime/progress.ts';
import { MODELS } from '../support/batch-server.ts';
import { modelServer, releases } from '../support/desk.ts';
import { installation, until } from '../support/installation.ts';
import { failing, replyTo, saying } from '../support/model-server.ts';
import { dollarsFor, PRICES, payingDesk } from '../support/paying-desk.ts';
import { serve } from '../support/served.ts';

const ROLES = ['preprocess', 'agent', 'aggregate'];

const billedBy = (calls) => dollarsFor(calls.map(({ prompt }) => replyTo(prompt).usage));
const totalOf = (lines, field) => lines.reduce((sum, line) => sum + line[field], 0);

async function site() {
  const server = await modelServer({ models: MODELS });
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
  expect(free.spending.reply_tokens).toBeGreaterThan(100 + 64);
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
  await backfill('b', releases(5), [...PRICES, '--max-daily-cost', '3']);
  await worker(ROLES);
  const probes = server.probes.length;
  const outage = await until(async () => (await status('b')).stages.find((stage) => stage.outage)?.outage);
  expect(outage).toMatch(/^the daily limit of \$3\.00.*midnight in New York/);
  expect(billedBy([...server.probes, ...server.calls])).toBeLessThanOrEqual(3);
  await until(async () => {
    await query('update tribunal.ledger set day = day - 1, meter = gen_random_uuid()');
    return (await status('b')).state === 'done';
  });
  expect([server.callCount, server.probes.length]).toEqual([15, probes]);
  await limitDay(db, 'none');
  await reaches('b', 'done');
  expect((await ledgerOf(db, {})).today.limit).toBeNull();
});

test('a limit that cannot be kept is refused before any call', async () => {
  const { server, backfill, worker, db } = await site();
  const rows = releases(1);
  await expect(backfill('b', rows, ['--max-cost', '5'])).rejects.toThrow(/--max-cost.*--input-price/);
  await expect(backfill('b', rows, ['--max-cost', '5', '--input-price', '1'])).rejects.toThrow(/prices/);
  await expect(worker(['agent'], '--max-daily-cost', '5')).rejects.toThrow(/--max-daily-cost.*prices/);
  await expect(limitDay(db, 5)).rejects.toThrow(/prices of any model/);
  await expect(backfill('b', rows, [...PRICES, '--max-cost', '0.5'])).rejects.toThrow(
    /could cost more than the \$0\.50/,
  );
  await limitDay(db, 5);
  server.models = [{ ...MODELS[0], id: 'other-model' }];
  await expect(backfill('b', rows)).rejects.toThrow(/daily limit.*prices of other-model/);
  expect([server.probes.length, server.callCount]).toEqual([0, 0]);
});

test('a dry run leaves out the stored answers, and refuses a name that is taken', async () => {
  const { server, worker, backfill, reaches } = await site();
  await backfill('pilot', releases(2));
  await worker(ROLES);
  await reaches('pilot', 'done');
  const calls = server.probes.length + server.callCount;
  const estimate = ({ pipeline }, { files, prompts }, flags) =>
    estimateFiles(files, flags, prompts, UNREPORTED, pipeline.db).then((estimated) => estimated.estimate);
  const dryRun = (name, rows, ...args) => backfill(name, releases(rows), args, estimate);

  const whole = await dryRun('all', 5, ...PRICES);
  expect(whole).toMatchObject({ calls: 9, stored_calls: 6 });
  expect((await dryRun('all', 5, ...PRICES, '--batch')).cost).toBeCloseTo(whole.cost / 2, 9);
  expect(await dryRun('all', 5, '--add-agent', 'judge')).toMatchObject({ calls: 14, stored_calls: 6 });
  expect(await dryRun('all', 5, '--max-input-tokens', '5')).toMatchObject({ stored_calls: 0 });
  expect(await dryRun('pilot', 2)).toMatchObject({ calls: 0, prompt_tokens: 0 });
  await expect(dryRun('pilot', 3)).rejects.toThrow(/the name pilot belongs/);
  await expect(dryRun('pilot', 2, '--mask')).rejects.toThrow(/the name pilot belongs/);
  server.models = [{ ...MODELS[0], id: 'other-model' }];
  expect(await dryRun('all', 5)).toMatchObject({ calls: 15, stored_calls: 0 });
  expect(server.probes.length + server.callCount).toBe(calls);
});

test('the API, the page and the metrics show the spending, and take a new limit', async () => {
  const installed = await installation({ server: { models: MODELS } });
  const api = await serve(installed, ['--with-workers', ...PRICES]);
  await api.ready();
  const text = async (path, options) => (await api.send(path, options)).body.text();
  const body = { name: 'b', rows: releases(2), max_cost: 0.5 };
  expect(await api.post('/api/disclosures', { ...body, live: true })).toMatchObject({ status: 400 });
  await api.post('/api/disclosures', body);
  await api.reaches('b', 'paused');
  expect(await text('/runs/b')).toMatch(/limit of \$0\.50.*Resume with this limit/s);
  expect(await api.post('/api/runs/b/resume?max_cost=-1')).toMatchObject({ status: 400 });
  await api.post('/api/runs/b/resume?max_cost=20');
  await api.reaches('b', 'done');
  await until(async () => (await api.get('/api/runs/b')).spending.calls === 6);
  const [line] = (await api.get('/api/spending?run=b')).lines;
  expect(line).toMatchObject({ calls: 6, dollars: expect.closeTo(billedBy(installed.server.calls), 6) });
  expect(await text('/metrics')).toContain(
    `tribunal_spent_dollars{run="b",model="test-model"} ${line.dollars}`,
  );
  expect(await text('/runs/b')).toMatch(/Spending.*6 calls.*The limit is \$20\.00/s);
  const shown = await installed.command('spending', '--max-daily-cost', '9');
  expect(shown.stdout).toMatch(/ b +│ test-model │ 6 .*Today: .*The limit is \$9\.00/s);
});
