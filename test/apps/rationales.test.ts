import { expect, test } from 'vitest';
import { desk, releases } from '../support/desk.ts';
import { completion, saying } from '../support/model-server.ts';

const NONE = ['--rationales', 'none'];

test('without rationales the judgments are the same, and asking for them later changes no label', async () => {
  const [whole, brief] = [await desk(), await desk()];
  for (const { server } of [whole, brief])
    server.behave = ({ agent }) => (agent === 'risk' ? completion({ label: 'positive' }) : undefined);
  await whole.run();
  expect((await brief.run(...NONE)).code).toBe(0);
  expect(brief.server.calls.map(({ body }) => body.stop)).toEqual(Array(9).fill(['rationale']));
  expect(brief.file('judgments.csv')).toEqual(whole.file('judgments.csv'));
  expect(brief.csv('predictions.csv').map((row) => row.risk_rationale)).toEqual(['', '', '']);

  brief.server.behave = ({ agent }) => (agent === 'risk' ? completion({ label: 'negative' }) : undefined);
  expect((await brief.run()).code).toBe(0);
  expect(brief.file('judgments.csv')).toEqual(whole.file('judgments.csv'));
  expect(brief.csv('predictions.csv')).toEqual(
    whole.csv('predictions.csv').map((row) => ({ ...row, risk_rationale: '' })),
  );

  await brief.run();
  await brief.run(...NONE);
  expect(brief.server.callCount).toBe(18);
});

test("replies are brief, but for the paper's and those that the judge reads", async () => {
  const { server, run } = await desk();
  const brief = () => server.calls.splice(0).map(({ body }) => 'stop' in body);
  await run('--profile', 'paper');
  expect(brief()).toEqual(Array(9).fill(false));
  await run('--add-agent', 'judge');
  expect(brief().sort()).toEqual([...Array(9).fill(false), true, true, true]);
});

test("in the paper's profile, a later reply without a label leaves the first, and is not paid for without end", async () => {
  const { server, run, csv } = await desk({ rows: releases(1) });
  await run('--profile', 'paper', ...NONE);
  const first = csv('judgments.csv');
  server.behave = () => saying('I would rather not.');
  await run('--profile', 'paper');
  expect([server.callCount, csv('judgments.csv')]).toEqual([9, first]);
});

test('a server without log-probabilities is asked for whole replies, and nothing becomes neutral', async () => {
  const { server, run, csv } = await desk();
  server.habit = () => saying('{"label": "negative", "rationale": "Bad.", "confidence": 0.7}');
  expect((await run(...NONE, '--llm-concurrency', '1')).code).toBe(0);
  expect(server.callCount).toBe(9);
  for (const row of csv('predictions.csv'))
    expect(row).toMatchObject({ performance_label: 'negative', performance_confidence: '0.7' });
});
