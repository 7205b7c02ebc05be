import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { compareNamed } from '../../apps/operations/results/compare.ts';
import { exportEvaluation, exportSelection } from '../../apps/operations/results/export.ts';
import { evaluateFile } from '../../apps/operations/results/read-judgments.ts';
import { refitRun, studySelection } from '../../apps/operations/results/select-runs.ts';
import { withRecord } from '../../apps/runtime/record.ts';
import { predictionRoutes } from '../../apps/server/routes/predictions.ts';
import { releases, withWeeklyReturns } from '../support/desk.ts';
import { installation } from '../support/installation.ts';

const ROWS = withWeeklyReturns(releases(60), '2023-01-03').map((row, at) => ({
  ...row,
  cik: 320193,
  permno: 14593,
  gvkey: '001690',
  form: at % 2 ? '8-K' : '6-K',
  prediction: 'mine',
}));

/** Dated the day before each release but the first. `surprise` gives the return away, so the fit reads it. */
function controlsCsv(sign) {
  const lines = ROWS.slice(1).map((row, at) => {
    const before = new Date(Date.parse(row.return_date) - 86_400_000).toISOString().slice(0, 10);
    return `1690,${before},${(sign * (row.return * 100 + (at % 7) / 10)).toFixed(2)},0${at % 3}`;
  });
  return ['gvkey,date,surprise,sic', ...lines].join('\n');
}

test('a run keeps its controls for files, exports and the API, and a view changes none of it', async () => {
  const site = await installation();
  const at = (...path) => join(site.folder, ...path);
  site.write('rows.jsonl', ROWS);
  writeFileSync(at('firms.csv'), controlsCsv(1));
  writeFileSync(at('other.csv'), controlsCsv(-2));
  writeFileSync(at('bare.csv'), 'permno,size\n14593,1');

  const flags = ['--controls', 'firms.csv', '--feature', 'surprise', '--out', 'out'];
  const run = await site.command('run', 'rows.jsonl', ...flags);
  expect(run.stdout, run.stderr).toContain('The controls in firms.csv match 59 of 60 rows, by gvkey');
  const columns = { cik: '320193', permno: '14593', gvkey: '001690', prediction_input: 'mine', sic: '00' };
  for (const file of ['judgments.csv', 'predictions.csv'])
    expect(site.csv('out', file)[1]).toMatchObject({ ...columns, controls_date: '2023-01-09' });
  const evaluation = JSON.parse(readFileSync(at('out', 'evaluation.json'), 'utf8'));
  expect(evaluation.choice.method).toBe('combined_aggregator');

  const view = await site.command('report', '--where', 'form=8-K', '--where', 'surprise>-9', '--by', 'sic');
  expect(view.stdout, view.stderr).toMatch(
    /the 30 of 60 scored rows where form=8-K and surprise>-9.*by sic.*results\/run-1\+where-form=8-K/s,
  );

  await withRecord({ databaseUrl: site.database.url }, async (db, { signal }) => {
    const other = await studySelection(db, [], { controls: at('other.csv') });
    expect(other.folder).toBe('results/run-1+controls-other.csv');
    expect(other.rows[1].columns.surprise).toBe('-2.00');
    await expect(refitRun(db, 'run-1', { controls: at('bare.csv') })).rejects.toThrow('"surprise" is not');
    expect(await site.database.query('select id from tribunal.aggregators')).toHaveLength(1);

    const [route] = predictionRoutes(db);
    const { predictions } = await route.handle({ query: { run: 'run-1', id: 'release-1', limit: 1 } });
    expect(predictions[0]).toMatchObject({
      permno: 14593,
      columns: { gvkey: '001690', surprise: '1.00' },
      probability: Number(site.csv('out', 'predictions.csv')[1].probability),
    });
    expect(evaluation).toMatchObject((await studySelection(db, [], {})).study.evaluation);

    const chosen = { where: ['year=2023'], by: 'form' };
    const { study } = await exportSelection(db, [], { ...chosen, out: at('export') }, signal);
    expect(site.csv('export', 'judgments.csv')).toHaveLength(52);
    expect(readFileSync(at('export', 'judgments.dta'), 'latin1')).toContain('001690');
    expect(readFileSync(at('export', 'tables.md'), 'utf8')).toMatch(/where year=2023.*accuracy by form/s);
    expect((await evaluateFile(at('out'), chosen)).evaluation).toEqual(study.evaluation);
    expect((await evaluateFile(at('export', 'bundle'), {})).evaluation).toEqual(
      JSON.parse(readFileSync(at('export', 'bundle', 'evaluation.json'), 'utf8')),
    );

    const names = ['run-1', at('out'), at('export')];
    const comparison = await compareNamed(names, { where: ['sic=00'] }, (work) => work(db));
    expect(comparison).toMatchObject({ rows: { shared: 17 }, subsample: { of: 60 } });

    const ofFirstFit = async () => {
      const query = { run: 'run-1', aggregator: '1', limit: 100 };
      return (await route.handle({ query })).predictions.map(({ probability }) => probability);
    };
    const before = await ofFirstFit();
    expect(new Set(before).size).toBeGreaterThan(30);
    for (const file of ['other.csv', 'firms.csv', 'other.csv']) {
      await refitRun(db, 'run-1', { controls: at(file) });
      expect(await ofFirstFit()).toEqual(before);
    }
    expect((await studySelection(db, [], {})).rows[1].columns.surprise).toBe('-2.00');
  });

  const ofFile = await evaluateFile(at('out'), { controls: at('other.csv'), feature: ['surprise_control'] });
  expect(ofFile.evaluation.combined_aggregator.extras).toEqual(['surprise', 'surprise_control']);
  await expect(exportEvaluation(at('out'), at('out'), ofFile)).rejects.toThrow("a run's own report");
  const reported = await site.command(
    'evaluate',
    'out/judgments.csv',
    '--by',
    'year',
    '--out',
    'own',
    '--json',
  );
  expect(readFileSync(at('own', 'evaluation.json'), 'utf8'), reported.stderr).toBe(reported.stdout);
  const page = readFileSync(at('own', 'report.html'), 'utf8');
  expect(page).toMatch(/60 rows of judgments from judgments.csv.*Balanced accuracy by year/s);
  expect(page).not.toContain('Set-up');
});
