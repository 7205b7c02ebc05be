import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchFolder, tribunal } from '../support/cli.ts';
import { readCsv, releases } from '../support/desk.ts';
import { installation } from '../support/installation.ts';
import { serve } from '../support/served.ts';
import { startLlama } from './llama.ts';

/** The probe calls count too. This is less than a second reading of the text would add. */
const PROBE_TOKENS = 200;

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

  await answersBehindServe(url);
});

async function answersBehindServe(url) {
  const site = await installation();
  const flags = ['--with-workers', '--llm-url', `${url}/v1`, '--drop-agent', 'performance,guidance'];
  const api = await serve(site, flags);
  await api.ready();
  const question = { name: 'costs', text: 'Did costs rise or fall?', labels: ['fell', 'rose'] };
  await api.post('/api/disclosures', { name: 'posted', rows: releases(1), question });
  await api.reaches('posted', 'done');
  expect((await api.get('/api/predictions?run=posted')).predictions).toHaveLength(1);
  const answers = await site.database.query('select probabilities from tribunal.answers');
  const { fell, rose } = answers.map(({ probabilities }) => probabilities).find((each) => 'rose' in each);
  expect(Math.max(fell, rose)).toBeGreaterThan(0);
}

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
