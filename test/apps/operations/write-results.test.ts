import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Papa from 'papaparse';
import { expect, test } from 'vitest';
import { evaluateFile } from '../../../apps/operations/results/read-judgments.ts';
import { writeResults } from '../../../apps/operations/results/write-results.ts';
import { predict } from '../../../core/aggregator/predict.ts';
import { evaluate } from '../../../core/evaluation/evaluate.ts';
import { scratchFolder } from '../../support/cli.ts';
import { panel, runFacts, scoredRow, simulatedRows } from '../../support/judged-rows.ts';
import { simulatedAgents } from '../../support/simulated-agents.ts';

async function written(
  rows,
  facts = runFacts(),
  folder = join(scratchFolder(), 'new', 'out'),
  settings = undefined,
) {
  const study = evaluate(rows, settings);
  await writeResults(folder, { facts, rows, study });
  const files = Object.fromEntries(
    readdirSync(folder).map((name) => [name, readFileSync(join(folder, name), 'utf8')]),
  );
  const records = (name) => Papa.parse(files[name], { header: true, skipEmptyLines: true }).data;
  return { folder, files, records, study };
}

test('predictions.csv has a row for each disclosure, with its probability, sample and rationales', async () => {
  const rows = [...simulatedRows(250), scoredRow(250, panel('+-0'), null, { flags: ['date_only'] })];
  const { files, records, study } = await written(rows);
  expect(files['predictions.csv']).toMatch(/^id,ticker,released_at,probability,prediction,method,/);
  const predictions = records('predictions.csv');
  expect(predictions.map((row) => [row.id, Number(row.probability), row.prediction, row.sample])).toEqual(
    rows.map((row, at) => {
      const { probability, up } = predict(study.aggregator, row.judgments);
      return [row.id, probability, up ? 'up' : 'down', study.samples[at]];
    }),
  );
  for (const row of predictions) {
    const parts = ['baseline', 'performance_contribution', 'guidance_contribution', 'risk_contribution'];
    const logOdds = parts.reduce((sum, part) => sum + Number(row[part]), 0);
    expect(1 / (1 + Math.exp(-logOdds))).toBeCloseTo(Number(row.probability), 10);
  }
  expect(predictions[0].released_at).toBe('2022-01-01T07:00:00-05:00');
  expect(predictions.at(-1)).toMatchObject({
    method: study.evaluation.choice.method,
    target: 'reaction',
    sample: 'later',
    guidance_label: 'negative',
    guidance_rationale: 'The guidance view.',
    return: '',
    flags: 'date_only',
  });
});

test('what is unknown is an empty cell, never 0', async () => {
  const { records } = await written([
    scoredRow(0, panel('+00'), null, { finbertLabel: null, finbertTone: null }),
  ]);
  expect(records('predictions.csv')).toMatchObject([
    { probability: '', prediction: 'up', method: 'confidence_vote' },
  ]);
  expect(records('judgments.csv')).toMatchObject([
    {
      return: '',
      unlabelled_reason: 'no_prices',
      finbert_tone: '',
      risk_p_neutral: '0.25',
      risk_p_negative: '',
    },
  ]);
});

test('evaluating judgments.csv reproduces evaluation.json exactly', async () => {
  const rows = [...simulatedAgents({ n: 200, perDay: 2, mood: 1 }), scoredRow(200, panel('+++'), null)].map(
    (row, at) => ({
      ...row,
      id: `-${row.id}`,
      dictionaryTone: (at % 3) - 1,
      ownReturn: at === 7,
      live: at > 150 ? { up: at % 2 === 0, target: 'tradable' } : null,
    }),
  );
  const settings = { cost_bps: 2.5, model_released: { risk: '2022-03-30', finbert: '2020-06-15' } };
  const { folder, files } = await written(
    rows,
    runFacts({ incomplete: 'it was stopped.' }),
    undefined,
    settings,
  );
  const { target, incomplete, notices, finbert_model, account, masked, benchmark, dictionary, ...stored } =
    JSON.parse(files['evaluation.json']);
  expect((await evaluateFile(join(folder, 'judgments.csv'), {})).evaluation).toEqual(stored);
  expect([target, incomplete, notices]).toEqual(['reaction', 'it was stopped.', []]);
  expect(finbert_model).toBe('yiyanghkust/finbert-tone');
  expect([masked, benchmark, dictionary]).toEqual([false, null, null]);
  expect(account).toMatchObject({
    found: 201,
    scored: 201,
    labelled: 200,
    unlabelled_reasons: { no_prices: 1 },
  });
});

test('text is no formula, and a negative number is still a number', async () => {
  const judgments = panel('+++');
  judgments.performance.rationale = '=HYPERLINK("x", "y")';
  judgments.guidance.rationale = '-5% margins,\nand\0more';
  judgments.risk.rationale = 'fine;=1+1';
  const { files, records } = await written([scoredRow(0, judgments, -0.05, { id: '@id', ticker: '+T' })]);
  expect(records('predictions.csv')).toMatchObject([
    {
      id: "'@id",
      ticker: "'+T",
      performance_rationale: `'=HYPERLINK("x", "y")`,
      guidance_rationale: "'-5% margins,\nand more",
      return: '-0.05',
    },
  ]);
  expect(files['predictions.csv']).toContain('"fine;=1+1"');
});

test('a later run leaves nothing stale, and the same results give the same bytes', async () => {
  const rows = simulatedRows(40);
  const unscored = [{ id: 'a', origin: 'in.csv:3', state: 'waiting', problem: 'the server is down' }];
  const first = await written(rows, runFacts({ unscored }));
  expect(first.files['unscored.csv']).toBe(
    'id,origin,state,reason,ticker,date\na,in.csv:3,waiting,the server is down,,\n',
  );
  const second = await written(rows, runFacts(), first.folder);
  expect(second.files['unscored.csv']).toBe('id,origin,state,reason,ticker,date\n');
  expect(second.files).toEqual((await written(rows)).files);
});

test('a failure while writing keeps the earlier files whole', async () => {
  const rows = simulatedRows(40);
  const { folder, files, study } = await written(rows);
  const broken = rows.map((row) => ({ ...row, id: 'changed', items: undefined }));
  await expect(writeResults(folder, { facts: runFacts(), rows: broken, study })).rejects.toThrow(TypeError);
  expect(readdirSync(folder)).toEqual(Object.keys(files));
  expect(readFileSync(join(folder, 'predictions.csv'), 'utf8')).toBe(files['predictions.csv']);
});

test('a folder that cannot be made is named', async () => {
  const file = join(scratchFolder(), 'taken');
  writeFileSync(file, '');
  await expect(written([], runFacts(), file)).rejects.toThrow(`cannot write to ${file}`);
});
