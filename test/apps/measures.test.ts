import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { asyncBufferFromFile, parquetReadObjects } from 'hyparquet';
import { expect, test } from 'vitest';
import { parseCsv, releases, withWeeklyReturns } from '../support/desk.ts';
import { installation } from '../support/installation.ts';
import { serve } from '../support/served.ts';

const ROWS = withWeeklyReturns(releases(60), '2023-01-03').map((row) => ({ ...row, fiscal_date: 'Q1' }));

/**
 * Adds a measure, a voter and the judge to the stored run. The measure says `high` where the return is up, and the
 * first row lacks the part that the measure and the voter read.
 */
const ADD_AGENTS = `
  update tribunal.setups set spec = spec || jsonb_build_object(
    'order', '["performance", "guidance", "risk", "climate", "evasion", "judge"]'::jsonb,
    'agents', spec -> 'agents' || jsonb_build_object(
      'climate', spec #> '{agents,risk}' || '{"labels": ["low", "up_to_date", "high"], "reads": "answers"}',
      'evasion', spec #> '{agents,risk}' || '{"reads": "answers"}',
      'judge', spec #> '{agents,risk}' || '{"baseline": "judge"}'));
  insert into tribunal.answers (key, label, confidence, confidence_source, rationale, probabilities, replies) values
    ('high', 'high', 0.6, 'logprobs', '<b>Floods</b>', '{"low": 0.2, "up_to_date": 0.2, "high": 0.6}', '[]'),
    ('low', 'low', 0.6, 'logprobs', 'None.', '{"low": 0.6, "up_to_date": 0.2, "high": 0.2}', '[]'),
    ('said', 'negative', 0.5, 'logprobs', 'Vague.', '{"positive": 0.25, "neutral": 0.25, "negative": 0.5}', '[]');
  insert into tribunal.judgments (disclosure, setup, agent, answer)
  select disclosure, setup, agent, case when agent = 'judge' then 'said' when position = 0 then null
    when agent = 'evasion' then 'said' when position % 3 > 0 then 'high' else 'low' end
  from tribunal.members, tribunal.runs, unnest(array['climate', 'evasion', 'judge']) agent`;

test('measures, baselines and absent answers reach the files, the API and the pages, and are read back', async () => {
  const site = await installation();
  const read = (...path) => readFileSync(join(site.folder, ...path), 'utf8');
  site.write('rows.jsonl', ROWS);
  await site.command('run', 'rows.jsonl', '--name', 'six');
  await site.database.query(ADD_AGENTS);
  const refit = await site.command('refit', 'six', '--out', 'out');
  expect(refit.code, refit.stderr).toBe(0);

  const [lacking, second] = site.csv('out', 'judgments.csv');
  const empty = {
    climate_label: '',
    climate_score: '',
    evasion_label: '',
    evasion_confidence: '',
    evasion_score: '',
  };
  expect(lacking).toMatchObject({ ...empty, evasion_confidence_source: 'absent', judge_label: 'negative' });
  expect(second).toMatchObject({
    climate_label: 'high',
    climate_p_up_to_date: '0.2',
    evasion_score: '-0.25',
  });
  expect(Number(second.climate_score)).toBeCloseTo(0.7, 12);
  const predictions = site.csv('out', 'predictions.csv');
  expect(predictions[0]).toMatchObject({ ...empty, method: 'combined_aggregator' });
  expect(predictions[1].climate_rationale).toBe('<b>Floods</b>');

  const [again, compared, exported, server] = await Promise.all([
    site.command('evaluate', '--judgments', 'out', '--json'),
    site.command('compare', 'out', 'six', '--json'),
    site.command('export', 'six', '--out', 'export'),
    serve(site),
  ]);
  const evaluation = JSON.parse(read('out', 'evaluation.json'));
  expect(evaluation).toMatchObject(JSON.parse(again.stdout));
  expect(Object.keys(evaluation.methods)).toEqual(Object.keys(JSON.parse(again.stdout).methods));
  expect([evaluation.rows.scored, evaluation.agents.at(-1), evaluation.methods.judge.n]).toEqual([
    60,
    'evasion',
    12,
  ]);
  const { a, b, methods } = JSON.parse(compared.stdout);
  expect([a.method, b.method, methods.chosen.difference]).toEqual([
    'combined_aggregator',
    'combined_aggregator',
    0,
  ]);

  expect(exported.code, exported.stderr).toBe(0);
  const file = await asyncBufferFromFile(join(site.folder, 'export', 'judgments.parquet'));
  expect((await parquetReadObjects({ file }))[1]).toMatchObject({
    climate_p_up_to_date: 0.2,
    fiscal_date: 'Q1',
  });
  expect(read('export', 'bundle', 'prompts', 'climate.txt')).toMatch(
    /^---\nlabels: \["low",.*\nreads: "answers"\n---\n/,
  );

  const [listed] = (await server.get('/api/predictions?run=six&id=release-0')).predictions;
  expect(listed.probability).toBe(Number(predictions[0].probability));
  expect(listed.judgments).toMatchObject({
    climate: { kind: 'measure', label: null, score: null },
    evasion: { kind: 'voter', label: null, confidence: null },
    judge: { kind: 'baseline', label: 'negative', score: -0.25 },
  });
  const page = async (path) => (await server.send(path)).body.text();
  expect(await page('/runs/six/0')).toContain('The disclosure lacks the part that this agent reads.');
  for (const path of ['/runs/six/1', '/?run=six']) {
    expect(await page(path)).toContain('<bdi>high</bdi>');
    expect(await page(path)).not.toContain('<b>Floods');
  }
  const { probability, climate_score } = predictions[0];
  expect(parseCsv(await page('/verdicts.csv?run=six')).at(-1)).toMatchObject({ probability, climate_score });
});
