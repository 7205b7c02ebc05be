import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { readableStatus } from '../../apps/cli/print/status.ts';
import { cancelBatches } from '../../apps/operations/runs/batches.ts';
import { carryOut } from '../../apps/operations/runs/run.ts';
import { overviewOf } from '../../apps/operations/runs/steer.ts';
import { batchServer } from '../support/batch-server.ts';
import { startTribunal } from '../support/cli.ts';
import { modelServer, readCsv, releases } from '../support/desk.ts';
import { until } from '../support/installation.ts';
import { failing, replyTo, saying } from '../support/model-server.ts';
import { dollarsFor, PRICES, payingDesk } from '../support/paying-desk.ts';

const ROLES = ['preprocess', 'agent', 'aggregate'];
const RESULTS = `select m.public_id, j.setup, j.agent, a.key, a.label, a.confidence, a.rationale, a.replies::text
  from tribunal.judgments j join tribunal.answers a on a.key = j.answer join tribunal.members m using (disclosure)
  order by 1, 3`;

const isProbe = (prompt) => prompt.startsWith('Test ');
const questionsOf = (server) => server.calls.filter((prompt) => !isProbe(prompt));
const costOf = ({ calls, billed }) =>
  dollarsFor(calls.map((prompt) => replyTo(prompt).usage)) + dollarsFor(billed.map(({ usage }) => usage)) / 2;

/** The first reply about each of these releases, to the risk agent. */
function atFirst(replies) {
  const seen = new Set();
  return (prompt) =>
    prompt.includes('could go wrong') && seen.size < seen.add(prompt).size
      ? replies[/number (\d+)/.exec(prompt)[1]]
      : undefined;
}

async function site(options) {
  const server = await batchServer(options);
  return { server, ...(await payingDesk(server)) };
}

test('a batch run that is cut off at each step gives the results of an ordinary run, with no request repeated', async () => {
  const rows = [
    ...releases(4),
    { ...releases(1)[0], id: 'same-text', ticker: 'ZZQB', released_at: '2024-06-03T07:00:00Z' },
  ];
  const unlabelled = { 1: { ...saying('No label.'), usage: { prompt_tokens: 400, completion_tokens: 3 } } };
  const [plain, batched] = await Promise.all([1, 2].map(() => site({ answer: atFirst(unlabelled) })));
  // One agent reads one text in three blocks, and the judge is asked once the others have answered.
  writeFileSync(join(plain.folder, 'whole.txt'), '---\nreads: whole\n---\nIs all well?');
  rows[3].text =
    'Release number 3. Revenue rose and costs fell again.\n\nOrders were higher than in the year before.';
  const panel = [
    '--add-agent',
    join(plain.folder, 'whole.txt'),
    '--add-agent',
    'judge',
    '--max-input-tokens',
    '18',
  ];
  await plain.backfill('b', rows, panel);
  await plain.worker(ROLES);

  const { server, query } = batched;
  const cuts = [
    'before upload',
    'after upload',
    'before create',
    'after create',
    'after list',
    'after retrieve',
  ];
  cuts.push('after download', 'after delete');
  await batched.backfill('b', rows, [...panel, ...PRICES, '--batch']);
  await batched.worker(['preprocess', 'aggregate']);
  let worker = batched.worker(['agent']);
  server.around = async (step, when) => {
    if (cuts[0] !== `${when} ${step}`) return false;
    cuts.shift();
    await (await worker).close();
    // As if the time had passed in which a creation may still arrive.
    await query(
      "update tribunal.batches set offered_at = offered_at - interval '61 s' where provider_id is null",
    );
    worker = batched.worker(['agent']);
    return true;
  };
  const { spending } = await batched.reaches('b', 'done');
  await plain.reaches('b', 'done');
  expect(cuts).toEqual([]);
  expect(await query(RESULTS)).toEqual(await plain.query(RESULTS));
  expect(await query(RESULTS)).toHaveLength(5 * 5);
  expect(server.requests.toSorted()).toEqual(questionsOf(plain.server).sort());
  expect([server.requests.length, questionsOf(server)]).toEqual([4 * 5 + 1 + 2, []]);
  expect(spending.dollars).toBeCloseTo(costOf({ calls: server.calls.slice(0, 3), billed: server.billed }), 6);
});

test('`run --batch` that is killed as its batch is created finds that batch again', async () => {
  const { server, common, folder, write } = await site();
  const args = ['run', write('rows', releases(2)), '--batch', '--out', folder, ...common];
  const first = startTribunal(args);
  onTestFinished(() => first.child.kill('SIGKILL'));
  server.around = (step, when) =>
    `${when} ${step}` === 'after create' && first.child.kill('SIGKILL') && first.done;
  await first.done;
  server.around = null;
  const second = startTribunal(args);
  onTestFinished(() => second.child.kill('SIGKILL'));
  expect(await second.done).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('With the provider: 6 requests'),
  });
  expect([server.batches.length, readCsv(join(folder, 'predictions.csv')).length]).toEqual([1, 2]);
});

test('expired and failed requests go round again, within a queue limit that is found from a refusal', async () => {
  const answer = atFirst({ 0: 'expire', 1: failing(500), 2: failing(400, 'prompt is too long') });
  const { server, backfill, worker, reaches } = await site({ answer, queueTokens: 1200 });
  await backfill('b', releases(4), ['--batch']);
  await worker(ROLES);
  const { scored, failures } = await reaches('b', 'incomplete');
  expect([scored, failures]).toMatchObject([3, [{ count: 1, cause: expect.stringContaining('too long') }]]);
  expect([server.batches[0].status, server.requests.length, server.billed.length]).toEqual([
    'failed',
    14,
    11,
  ]);
});

test('the limit holds at half price, and the rest can be asked the ordinary way', async () => {
  const answer = (prompt) => ({ ...replyTo(prompt), usage: { prompt_tokens: 300, completion_tokens: 200 } });
  const { server, backfill, worker, reaches } = await site({ answer });
  await worker(ROLES);
  server.calls.length = 0;
  await backfill('b', releases(4), [...PRICES, '--batch', '--max-cost', '3']);
  const { spending, halted } = await reaches('b', 'paused');
  expect(halted).toMatch(/next batch could pass its limit.*--max-cost/);
  expect(spending.dollars).toBeCloseTo(costOf(server), 6);
  expect([spending.dollars <= 3, spending.dollars > 2]).toEqual([true, true]);
  await backfill('b', releases(4), ['--max-cost', 'none']);
  await reaches('b', 'done');
  expect([...server.requests, ...questionsOf(server)]).toHaveLength(12);
});

test('cancelling cancels the batch, with or without a worker, and keeps what was answered', async () => {
  const { server, backfill, worker, status, steer, reaches, db } = await site({ isSlow: true });
  const sent = (count) => until(() => server.batches[count - 1]?.status === 'in_progress');
  await backfill('b', releases(4), [...PRICES, '--batch']);
  const first = await worker(ROLES);
  await sent(1);
  expect(readableStatus(await overviewOf(db, ['b'], null))).toContain(
    'With the provider: 12 requests in 1 batch',
  );
  await steer('b', 'cancel');
  await until(async () => (await status('b')).with_provider.batches === 0);
  expect([server.batches[0].status, (await status('b')).spending.calls]).toEqual(['cancelled', 3 + 6]);

  await steer('b', 'resume');
  await sent(2);
  await first.close();
  await steer('b', 'cancel');
  const said = await cancelBatches(db, ['b'], { llmTimeout: 60 }, new AbortController().signal);
  expect([said, server.batches[1].status]).toEqual([
    [expect.stringContaining('told to cancel')],
    'cancelling',
  ]);
  server.isSlow = false;
  await steer('b', 'resume');
  await worker(ROLES);
  await reaches('b', 'done');
  expect(server.billed).toHaveLength(12);
});

test('live work does not wait for a batch that has its questions', async () => {
  const { server, backfill, worker, status, reaches } = await site({ isSlow: true });
  await backfill('b', releases(2), ['--batch']);
  await worker(ROLES);
  await until(async () => (await status('b')).with_provider.requests === 6);
  await backfill('now', releases(1), [], (session, plan, flags) =>
    carryOut(session, plan, { ...flags, kind: 'live' }),
  );
  await reaches('now', 'done');
  expect([questionsOf(server).length, server.billed]).toEqual([3, []]);
});

test('a provider that fails every batch pauses the run', async () => {
  const { server, backfill, worker, reaches } = await site({ invalid: 'model_not_found' });
  await backfill('b', releases(1), ['--batch']);
  await worker(ROLES);
  expect((await reaches('b', 'paused')).halted).toMatch(/failed 3 batches in a row \(model_not_found/);
  expect(server.batches).toHaveLength(3);
});

test('a server without the API is refused before any call', async () => {
  const server = await modelServer();
  const { backfill } = await payingDesk(server);
  await expect(backfill('b', releases(1), ['--batch'])).rejects.toThrow(
    /has no batch API.*leave out --batch/,
  );
  expect(server.probes).toEqual([]);
});
