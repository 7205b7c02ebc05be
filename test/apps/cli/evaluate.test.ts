import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { evaluate } from '../../../core/evaluation/evaluate.ts';
import { LABEL_SIGNS } from '../../../core/judgment/judgment.ts';
import { PAPER_AGENTS } from '../../../core/panel/panel.ts';
import { scratchFolder, tribunal } from '../../support/cli.ts';
import { simulatedRows } from '../../support/judged-rows.ts';

const rows = simulatedRows(80).map((row) => ({ ...row, outcomes: {} }));
const HEADER = `id,return_date,return,${PAPER_AGENTS.map((agent) => `${agent}_label,${agent}_confidence`)},finbert_label`;

function csv(spell = (label) => label) {
  const lines = rows.map(({ id, returnDate, return: value, judgments, finbertLabel }) => [
    [id, returnDate, value],
    PAPER_AGENTS.map((agent) => [spell(judgments[agent].label), judgments[agent].confidence]),
    spell(finbertLabel),
  ]);
  return `${[HEADER, ...lines].join('\n')}\n`;
}

function evaluating(content, ...flags) {
  const cwd = scratchFolder();
  writeFileSync(join(cwd, 'in.csv'), content);
  return tribunal(['evaluate', '--judgments', 'in.csv', ...flags], { cwd });
}

test.each([
  ['a clean file', csv()],
  ['labels in capitals', csv((label) => label.toUpperCase())],
  ['labels as numbers', csv((label) => LABEL_SIGNS[label].toFixed(1))],
  [
    'semicolons, decimal commas and a title',
    `My study\n\n${csv().replaceAll(',', ';').replaceAll('.', ',')}`,
  ],
])('%s gives the evaluation as JSON alone', async (_, content) => {
  const { code, stdout, stderr } = await evaluating(content, '--json');
  expect([code, stderr]).toEqual([0, '']);
  expect(JSON.parse(stdout)).toEqual(evaluate(rows).evaluation);
});

test('with --tables it prints the tables, and says what it left out', async () => {
  const withoutFinbert = csv().replace(/,\w+$/gm, '');
  const { code, stdout, stderr } = await evaluating(`${withoutFinbert}row-0,,NA,1,1,1,1,1,1\n`, '--tables');
  expect(code).toBe(0);
  expect(stdout).toMatch(/Table 1\. Each method on 16 test rows.*FinBERT is left out.*Table 2.*Table 3/s);
  expect(stderr).toMatch(/want of a return: 1 row.*1 row with an earlier row's id/s);
});

test('too few rows succeed, with a reason in place of the model', async () => {
  const { code, stdout, stderr } = await evaluating(csv().split('\n').slice(0, 11).join('\n'), '--json');
  expect([code, JSON.parse(stdout).aggregator]).toEqual([0, null]);
  expect(stderr).toContain('at least 30 rows with a return, and there are 10');
});

test('each bad row is named with its line and cause, and no figure is given', async () => {
  const bad = [
    'a,2022-05-02,0.1,bullish,1,1,1,1,1,1',
    'b,2022-05-02,0.1,1,85,1,1,1,1,1',
    'c,2022-05-02,0.1,1,1,,1,1,1,1',
    'd,,0.1,1,1,1,1,1,1,1',
    'e,2022-05-02,up,1,1,1,1,1,1,1',
    'f,2022-05-02,0.1,1,1,1,1,2,1,1',
  ];
  const { code, stdout, stderr } = await evaluating(csv() + bad.join('\n'), '--json');
  expect([code, stdout]).toEqual([1, '']);
  expect(stderr).toMatch(/in\.csv:82: performance_label "bullish" is not a label/);
  expect(stderr).toMatch(/in\.csv:83: performance_confidence "85" is not between 0 and 1/);
  expect(stderr).toMatch(/in\.csv:84: guidance_label is missing/);
  expect(stderr).toMatch(/in\.csv:85: return_date is missing/);
  expect(stderr).toMatch(/in\.csv:86: return "up" is not a number/);
  expect(stderr).toMatch(/in\.csv:87: risk_label "2" is not a label/);
});

test('a missing column is named', async () => {
  const { code, stderr } = await evaluating(csv().replace('risk_confidence', 'other'));
  expect(code).toBe(1);
  expect(stderr).toContain('no column "risk_confidence"');
});

test('a named release date beats the general one, and a bad setting is refused', async () => {
  const { stdout } = await evaluating(
    csv(),
    '--json',
    '--model-released',
    'risk=2022-02-05,2021-01-01',
    '--cost-bps',
    '0',
  );
  expect(JSON.parse(stdout)).toMatchObject({
    verdict: { model_released: '2022-02-05', predating_model: 8 },
    settings: { cost_bps: 0, model_released: { guidance: '2021-01-01' } },
  });
  expect((await evaluating(csv(), '--model-released', 'qwen=2024-09-19')).stderr).toContain(
    'must be one of performance',
  );
  expect((await evaluating(csv(), '--cost-bps', '0.1%')).stderr).toContain('10 means 0.1%');
});

test('a copy of a row is refused, since it would count as more evidence', async () => {
  const { code, stderr } = await evaluating(`${csv()}${csv().split('\n')[1]}\n`);
  expect([code, stderr]).toEqual([1, expect.stringContaining('it repeats line 2')]);
});
