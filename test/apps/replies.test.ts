import { describe, expect, test } from 'vitest';
import { steer } from '../../apps/operations/runs/steer.ts';
import { findRun } from '../../db/runs/runs.ts';
import { desk, modelServer, releases } from '../support/desk.ts';
import { filing, installation, until } from '../support/installation.ts';
import { liveDesk } from '../support/live-desk.ts';
import { failing, replyTo, saying, token } from '../support/model-server.ts';
import { payingDesk } from '../support/paying-desk.ts';
import { serve } from '../support/served.ts';
import { cuttingAt, SERVICES, withText } from '../support/services.ts';

const REFUSAL = saying('I cannot give financial advice.');
const toFilings = (reply) => (call) => (call.isProbe ? undefined : reply);
const refusingRisk = (words) => (call) =>
  call.agent === 'risk' && call.prompt.includes(words) ? REFUSAL : undefined;

test('replies in a fence, after thoughts or cut short give the same judgments, at one call each', async () => {
  const habit = ({ prompt, agent }) => {
    const reply = replyTo(prompt);
    const [choice] = reply.choices;
    const tokens = choice.logprobs.content;
    if (agent === 'risk')
      [tokens[2], choice.finish_reason] = [token('", "rationale": "It goes on and'), 'length'];
    else if (agent === 'guidance') tokens.unshift(token('<think>\n\n</think>\n'));
    else tokens.unshift(token('```json\n')) && tokens.push(token('\n```'));
    choice.message.content = tokens.map((entry) => entry.token).join('');
    return reply;
  };
  const [plain, wrapped] = [await desk(), await desk({ server: { habit } })];
  for (const { code } of await Promise.all([plain.run(), wrapped.run()])) expect(code).toBe(0);
  expect(wrapped.file('judgments.csv')).toEqual(plain.file('judgments.csv'));
  expect([wrapped.server.callCount, wrapped.csv('predictions.csv')[0].risk_rationale]).toEqual([
    9,
    'It goes on and…',
  ]);
});

describe.each([
  ['a refusal', 'default', REFUSAL],
  ['a refusal', 'paper', REFUSAL],
  ['nothing', 'paper', saying('')],
])('a server that answers every filing with %s, under the %s profile', (_, profile, reply) => {
  test('stops the spending, and is asked again once it is mended', async () => {
    const { server, run, csv } = await desk({ rows: releases(50), server: { behave: toFilings(reply) } });
    const flags = ['--profile', profile, '--llm-concurrency', '2'];
    const { code, stderr } = await run(...flags);
    expect([code, stderr]).toEqual([
      1,
      expect.stringMatching(/spending was stopped.*10 disclosures in a row/),
    ]);
    expect(server.callCount).toBeLessThan(120);
    const unflagged = csv('predictions.csv').filter(({ flags }) => !flags.includes('no_judgment'));
    expect([unflagged, csv('predictions.csv').length > 0]).toEqual([
      [],
      profile === 'paper' && reply === REFUSAL,
    ]);

    Object.assign(server, { behave: undefined, callCount: 0 });
    expect((await run(...flags)).code).toBe(0);
    expect(csv('predictions.csv').map(({ flags }) => flags)).toEqual(Array(50).fill(''));
    expect(server.callCount).toBe(150);
  });
});

test('rows that are always refused do not keep the rest of a run from finishing', async () => {
  const behave = ({ prompt }) => (/number 1?\d\./.test(prompt) ? REFUSAL : undefined);
  const { run, csv } = await desk({ rows: releases(30), server: { behave } });
  for (let runs = 0; runs < 3; runs++) await run('--llm-concurrency', '2');
  expect([csv('predictions.csv').length, new Set(csv('unscored.csv').map(({ state }) => state))]).toEqual([
    10,
    new Set(['failed']),
  ]);
});

test("the paper's neutral is flagged in the files, the API and the pages, and `retry` asks again", async () => {
  const site = await installation({ server: { behave: refusingRisk('number 1.') } });
  site.write('rows.jsonl', releases(3));
  const api = await serve(site, ['--with-workers']);
  await api.ready();
  const { code } = await site.command(
    'backfill',
    'rows.jsonl',
    '--profile',
    'paper',
    '--name',
    'p',
    '--wait',
  );
  const flagged = site.csv('results', 'p', 'predictions.csv').filter(({ flags }) => flags === 'no_judgment');
  expect([code, flagged]).toMatchObject([
    0,
    [{ id: 'release-1', risk_label: 'neutral', risk_confidence: '0' }],
  ]);
  const flagsInApi = async () =>
    (await api.get('/api/predictions?id=release-1&aggregator=vote')).predictions.map(({ flags }) => flags);
  expect(await flagsInApi()).toEqual([['no_judgment']]);
  const page = async (path) => (await api.send(path)).body.text();
  expect(await page('/')).toContain('no_judgment');
  await until(async () => (await page('/runs/p')).includes('tribunal retry p'));

  Object.assign(site.server, { behave: undefined, callCount: 0 });
  expect((await site.command('retry', 'p')).stdout).toContain('missing judgments of 1 row');
  await api.reaches('p', 'done');
  expect([await flagsInApi(), site.server.callCount]).toEqual([[[]], 1]);
});

test.each(['default', 'paper'])(
  'a refused filing is no live signal under the %s profile',
  async (profile) => {
    const filings = [filing(1, 1, '20240506162000'), filing(2, 2, '20240506163000')];
    const live = await liveDesk({
      at: '2024-05-07T03:00',
      args: ['--tickers', 'AAA,BBB', '--profile', profile],
      edgar: { filings },
    });
    let first = null;
    live.server.behave = ({ agent, prompt }) => {
      if (/Judge only what could go wrong/.test(prompt)) first ??= prompt;
      return agent === 'risk' && prompt === first ? REFUSAL : undefined;
    };
    await live.wakeAt('2024-05-07T03:31');
    const { name } = (await live.rounds()).at(-1);
    expect([live.summary(name).status, live.rows(name).length]).toEqual(['incomplete', 1]);
    expect(await live.database.query("select from tribunal.predictions where sample = 'live'")).toHaveLength(
      1,
    );

    live.server.behave = undefined;
    await steer(live.db, await findRun(live.db, name), 'retry');
    await until(async () => {
      await live.signalled();
      return live.summary(name).status === 'complete';
    });
    expect(live.rows(name)).toHaveLength(2);
  },
);

test('terms that depart from the method are told, kept in the report, and not probed for a finished run', async () => {
  const { server, run, file, csv } = await desk({ server: SERVICES['an OpenAI reasoning model'] });
  const { code, stderr } = await run();
  expect([code, server.callCount, csv('judgments.csv')[0].risk_confidence_source]).toEqual([0, 9, 'stated']);
  for (const told of [stderr, file('report.html')])
    expect(told).toContain('test-model takes no temperature of 0');
  const probes = server.probes.length;
  expect([(await run()).code, server.callCount, server.probes.length]).toEqual([0, 9, probes]);
});

test('a server that has changed is refused, until new terms are asked for', async () => {
  let model = 'small-2024';
  const habit = ({ prompt }) => ({ ...replyTo(prompt), model });
  const { server, run, write } = await desk({ server: { habit } });
  await run();
  model = 'small-2025';
  write(releases(4));
  const refused = await run();
  expect([refused.code, refused.stderr]).toEqual([
    1,
    expect.stringMatching(/now answers as small-2025.*--llm-new-terms/),
  ]);
  expect([(await run('--llm-new-terms')).code, server.callCount]).toEqual([0, 9 + 12]);
  model = 'small-2024';
  write(releases(5));
  expect([(await run()).code, server.callCount]).toEqual([0, 9 + 12 + 6]);
});

test('a model that begins to give log-probabilities keeps its stated confidences and its answers', async () => {
  const { server, run, write, csv } = await desk({ server: { habit: ({ prompt }) => withText(prompt) } });
  await run();
  server.habit = undefined;
  write(releases(4));
  expect([(await run()).code, server.callCount]).toEqual([0, 12]);
  expect(csv('judgments.csv').map((row) => row.risk_confidence_source)).toEqual(Array(4).fill('stated'));
});

test('a server that cuts prompts at an undeclared length gets none that long', async () => {
  const text = Array.from({ length: 900 }, (_, n) => `Sales of unit ${n} rose again.`).join(' ');
  const { server, run } = await desk({
    rows: [{ ...releases(1)[0], text }],
    server: { habit: cuttingAt(4096) },
  });
  const { code, stderr } = await run();
  expect([code, stderr]).toEqual([0, expect.stringContaining('up to 3,584 tokens')]);
  expect(server.calls.map(({ prompt }) => prompt.length / 4 < 4096)).toEqual([true, true, true]);
});

test.each(['behave', 'habit'])('a server that hangs (%s) blocks the run', async (when) => {
  const { run } = await desk({ server: { [when]: () => new Promise(() => {}) } });
  const { code, stderr } = await run('--blocked-after', '3');
  expect([code, stderr]).toEqual([1, expect.stringMatching(/no reply/)]);
});

test('a lack of credit is waited out at no try', async () => {
  const { server, start, database } = await desk({
    server: { behave: () => failing(402, 'Insufficient credits') },
  });
  const { done, output } = start();
  await until(() => server.callCount > 6);
  expect(await database.query('select distinct tries from tribunal.tasks')).toEqual([{ tries: 0 }]);
  server.behave = undefined;
  expect([(await done).code, output.stderr]).toEqual([
    0,
    expect.stringContaining('402 Insufficient credits'),
  ]);
});

test('`retry` of a placeholder whose prediction is still to be made waits for the new answer', async () => {
  const server = await modelServer({ behave: refusingRisk('number 0.') });
  const { backfill, worker, steer, reaches, query } = await payingDesk(server);
  await backfill('p', releases(1), ['--profile', 'paper']);
  const first = await worker(['preprocess', 'agent']);
  await until(async () => (await query("select from tribunal.tasks where stage = 'aggregate'")).length > 0);
  await first.close();
  server.behave = undefined;
  await steer('p', 'retry');
  expect(await query('select stage from tribunal.tasks')).toEqual([{ stage: 'agent:risk' }]);
  await worker(['agent', 'aggregate']);
  expect(await reaches('p', 'done')).toMatchObject({ scored: 1, to_ask_again: 0 });
});

test('a placeholder that two runs share is asked for again only when both are named', async () => {
  const site = await installation({ server: { behave: refusingRisk('number 1.') } });
  site.write('all.jsonl', releases(3));
  site.write('some.jsonl', releases(2));
  const run = (name) => site.command('run', `${name}.jsonl`, '--profile', 'paper', '--name', name);
  await run('all');
  Object.assign(site.server, { behave: undefined, callCount: 0 });
  await run('some');
  await run('some');
  expect((await site.command('retry', 'some')).stdout).toContain('`tribunal retry some all`');
  expect([(await site.status('all')).to_ask_again, site.server.callCount]).toEqual([1, 0]);
  await site.command('retry', 'some', 'all');
  await run('some');
  expect([(await site.status('all')).to_ask_again, site.server.callCount]).toEqual([0, 1]);
});
