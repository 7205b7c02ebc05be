import { spawn } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { scratchFolder, tribunal } from '../support/cli.ts';
import { readCsv } from '../support/desk.ts';
import { freePort } from '../support/free-port.ts';
import { installation } from '../support/installation.ts';

/** The probe calls count too. This is less than a second reading of the text would add. */
const PROBE_TOKENS = 200;

const scratch = (...parts) => join(process.env.REFERENCE_SCRATCH, ...parts);

async function startLlama(context) {
  const port = await freePort();
  const flags = ['--port', port, '--ctx-size', context, '--parallel', '1', '--threads', '1', '--metrics'];
  const server = spawn(scratch('llama', 'bin', 'llama-server'), ['-m', scratch('smollm2.gguf'), ...flags], {
    stdio: 'ignore',
  });
  onTestFinished(() => server.kill('SIGKILL'));
  const url = `http://127.0.0.1:${port}`;
  await vi.waitFor(async () => expect((await fetch(`${url}/health`)).ok).toBe(true), { timeout: 60_000 });
  const tokensComputed = async () =>
    Number(/^llamacpp:prompt_tokens_total (\d+)/m.exec(await (await fetch(`${url}/metrics`)).text())[1]);
  return { url, tokensComputed };
}

test('a real llama.cpp server gives judgments with log-probabilities, and reads the text once', async () => {
  const { url, tokensComputed } = await startLlama(1024);
  const folder = scratchFolder();
  const text = Array.from({ length: 60 }, (_, n) => `Sales of product ${n} rose ${n + 3} percent.`).join(
    '\n',
  );
  const row = { id: 'one', ticker: 'ZZQA', released_at: '2024-05-02T07:00:00-04:00', text };
  writeFileSync(join(folder, 'one.jsonl'), JSON.stringify(row));
  const run = (out, ...more) =>
    tribunal(
      [
        'run',
        'one.jsonl',
        '--out',
        out,
        '--data-dir',
        `${out}-data`,
        '--no-finbert',
        '--llm-url',
        `${url}/v1`,
        ...more,
      ],
      { cwd: folder },
    );
  const { code, stderr } = await run('out');
  expect(code, stderr).toBe(0);
  expect(stderr).toContain('llama.cpp');

  const [judged] = readCsv(join(folder, 'out', 'judgments.csv'));
  for (const agent of ['performance', 'guidance', 'risk']) {
    expect(judged[`${agent}_confidence_source`]).toBe('logprobs');
    expect(Number(judged[`${agent}_confidence`])).toBeGreaterThan(0);
  }
  expect(Number(judged.tokens_cut)).toBeGreaterThan(0);
  expect(await tokensComputed()).toBeLessThan(2 * Number(judged.tokens_read) + PROBE_TOKENS);

  expect((await run('brief', '--rationales', 'none')).code).toBe(0);
  const [brief] = readCsv(join(folder, 'brief', 'predictions.csv'));
  expect(brief).toMatchObject({ risk_label: judged.risk_label, risk_rationale: '' });
  expect(Number(brief.risk_confidence)).toBeCloseTo(Number(judged.risk_confidence), 1);
});

test('a reply that is ended early has the probabilities of the whole one', async () => {
  const row = { id: 'one', ticker: 'ZZQA', released_at: '2024-05-02T07:00:00-04:00', text: 'Sales rose.' };
  const judged = async (...flags) => {
    const [{ url }, site] = [await startLlama(2048), await installation()];
    site.write('one.jsonl', [row]);
    const run = await site.command('run', 'one.jsonl', '--out', 'out', '--llm-url', `${url}/v1`, ...flags);
    expect(run.code, run.stderr).toBe(0);
    const [cells] = site.csv('out', 'judgments.csv');
    return Object.entries(cells).filter(([name]) => /^performance_(label|confidence|p_)/.test(name));
  };
  // The voters' replies stay whole where a judge reads them.
  expect(await judged()).toEqual(await judged('--add-agent', 'judge'));
});

test('ten questions take at most 1.4 times the prompt tokens of one', async () => {
  const { url } = await startLlama(2048);
  const site = await installation();
  const text = Array.from({ length: 80 }, (_, n) => `Sales of product ${n} rose ${n + 3} percent.`).join(
    '\n',
  );
  site.write('one.jsonl', [{ id: 'one', ticker: 'ZZQA', released_at: '2024-05-02T07:00:00-04:00', text }]);
  const topics = [
    'climate',
    'debt',
    'tariffs',
    'hiring',
    'pricing',
    'software',
    'exports',
    'rivals',
    'taxes',
  ];
  for (const topic of topics) {
    const file = `---\nlabels: [absent, passing, central]\n---\nHow large a part do ${topic} play?`;
    writeFileSync(join(site.folder, `${topic}.txt`), file);
  }
  const panel = [
    '--drop-agent',
    'performance,guidance',
    ...topics.flatMap((topic) => ['--add-agent', `${topic}.txt`]),
  ];
  await site.worker(['all', '--llm-url', `${url}/v1`]);
  const flags = ['--name', 'ten', '--rationales', 'none', '--llm-url', `${url}/v1`];
  const { code, stderr } = await site.command('backfill', 'one.jsonl', ...flags, ...panel);
  expect(code, stderr).toBe(0);
  const answers = () => site.database.query('select replies, probabilities from tribunal.answers');
  await vi.waitUntil(async () => (await answers()).length === 10, { timeout: 100_000, interval: 500 });

  const replies = (await answers()).flatMap((answer) => answer.replies);
  const one = Math.min(...replies.map(({ promptTokens }) => promptTokens));
  const ten = replies.reduce((sum, { promptTokens, cachedTokens }) => sum + promptTokens - cachedTokens, 0);
  console.log(`One question takes ${one} prompt tokens, and ten take ${ten}.`);
  expect(ten).toBeGreaterThan(one);
  expect(ten / one).toBeLessThanOrEqual(1.4);
});
