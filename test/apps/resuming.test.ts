import { spawnSync } from 'node:child_process';
import { hostname } from 'node:os';
import { expect, test } from 'vitest';
import { carryOut } from '../../apps/operations/runs/run.ts';
import { batchServer } from '../support/batch-server.ts';
import { releases } from '../support/desk.ts';
import { filing, installation } from '../support/installation.ts';
import { replyTo, saying } from '../support/model-server.ts';
import { dollarsFor, PRICES, payingDesk } from '../support/paying-desk.ts';

const ROLES = ['preprocess', 'agent', 'aggregate'];

async function site(options) {
  const server = await batchServer(options);
  return { server, ...(await payingDesk(server)) };
}

/** For `backfill`: the command, with some of its settings changed. */
const changed = (change) => (session, plan, flags) => carryOut(session, plan, { ...flags, ...change });

test('a stored limit holds for batches at a token a byte, and through commands that give no prices', async () => {
  const answer = (prompt) =>
    prompt.startsWith('Test ')
      ? undefined
      : { ...replyTo(prompt), usage: { prompt_tokens: Buffer.byteLength(prompt), completion_tokens: 200 } };
  const { server, backfill, worker, steer, reaches } = await site({ answer });
  const rows = releases(3).map((row) => ({
    ...row,
    text: `${row.text} ${'Orders rose again. '.repeat(200)}`,
  }));
  await backfill('b', rows, [...PRICES, '--batch', '--max-cost', '8']);
  await worker(ROLES);
  const { spending } = await reaches('b', 'paused');
  expect(spending.dollars).toBeLessThanOrEqual(8);
  expect(spending.dollars).toBeGreaterThan(dollarsFor(server.billed.map(({ usage }) => usage)) / 2);
  expect(server.billed).toHaveLength(2);

  await backfill('b', rows);
  await reaches('b', 'paused');
  for (const action of ['resume', 'retry']) {
    await steer('b', action);
    expect((await reaches('b', 'paused')).spending).toEqual(spending);
  }
});

test('two prices for one model are refused, since the lower could stand for both', async () => {
  const { backfill } = await site();
  await expect(backfill('b', releases(1), [...PRICES, '--risk-input-price', '1'])).rejects.toThrow(
    /two agents ask test-model at different prices/,
  );
});

test('a kill just after an unusable batch reply asks nothing again, and `retry` does', async () => {
  const answer = (prompt) => (prompt.includes('could go wrong') ? saying('No label.') : undefined);
  const { server, backfill, worker, steer, reaches, query } = await site({ answer });
  await backfill('b', releases(1), ['--batch']);
  await worker(ROLES);
  await reaches('b', 'incomplete');
  expect(server.requests).toHaveLength(4);

  // As the task is left by a worker that dies before it records the failure.
  await query(
    `update tribunal.tasks set state = 'ready', tries = 0, error = null, claimed_by = gen_random_uuid()`,
  );
  await reaches('b', 'incomplete');
  expect(server.requests).toHaveLength(4);

  server.answer = undefined;
  await steer('b', 'retry');
  await reaches('b', 'done');
  expect(server.requests).toHaveLength(5);
});

test('a name that is taken is refused before any model is looked for', async () => {
  const { server, backfill } = await site();
  await backfill('b', releases(1));
  const steps = [];
  server.around = (step) => void steps.push(step);
  const others = [
    [releases(2), {}],
    [releases(1), { mask: true }],
    [releases(1), { target: 'tradable' }],
    [releases(1), { maxInputTokens: 100 }],
    [releases(1), { llmModel: 'other-model' }],
    [releases(1), { llmUrl: undefined, llmModel: 'missing/test-model' }],
  ];
  for (const [rows, change] of [...others, [releases(1), { kind: 'run' }]]) {
    // Without a shared record, the command would load the models itself.
    const here = changed({ databaseUrl: undefined, ...change });
    await expect(backfill('b', rows, [], here)).rejects.toThrow(/the name b belongs/);
  }
  expect(steps).toEqual([]);
});

test('a backfill is left to a worker that lives, and not to one that was just killed', async () => {
  const { backfill, query, folder } = await site();
  const besideWorker = async (name, pid) => {
    await query(`
      delete from tribunal.workers;
      insert into tribunal.workers (id, queue, stage, host, resident, rate, alive_until)
      values (gen_random_uuid(), 'aggregate', 'aggregate', '${hostname()}:${pid}', true, 0, now() + '1 min')`);
    return backfill(name, releases(1), [], changed({ databaseUrl: undefined, out: folder }));
  };
  expect((await besideWorker('left', process.ppid)).status).toMatchObject({ state: 'running', scored: 0 });
  expect((await besideWorker('done', spawnSync('true').pid)).results.rows).toHaveLength(1);
});

test('`retry` lists the firm that EDGAR failed to list', async () => {
  const firms = [{ cik: 1, ticker: 'ZZQA' }];
  const { command, start, edgar, status } = await installation({
    edgar: { firms, filings: [filing(1, 1, '20240501070000')] },
  });
  edgar.behave = ({ path }) => (path.includes('/submissions/') ? { status: 404, body: '' } : undefined);
  await command('backfill', '--tickers', 'ZZQA', '--from', '2024-05-01', '--name', 'may');
  expect(await status('may')).toMatchObject({ found: 0, gaps: [expect.stringContaining('ZZQA')] });
  edgar.behave = undefined;
  const anonymous = await start(['retry', 'may'], { TRIBUNAL_EDGAR_CONTACT: '' }).done;
  expect(anonymous.stdout).toMatch(/still incomplete.*--edgar-contact/);
  expect((await command('retry', 'may')).stdout).toContain('Every filing is now listed');
  expect(await status('may')).toMatchObject({ found: 1, waiting: 1, gaps: [] });
});
