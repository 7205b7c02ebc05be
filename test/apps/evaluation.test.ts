import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { studySelection } from '../../apps/operations/results/select-runs.ts';
import { tribunal } from '../support/cli.ts';
import { desk, releases } from '../support/desk.ts';
import { filing } from '../support/installation.ts';
import { day } from '../support/judged-rows.ts';
import { liveDesk } from '../support/live-desk.ts';
import { saying } from '../support/model-server.ts';

test('run, report and evaluate agree, with a dictionary and settings; compare pairs a folder with a run', async () => {
  const rows = releases(60).map((row, at) => ({
    ...row,
    released_at: `${day(at)}T07:00:00-05:00`,
    text: `${row.text} The outlook is ${at % 2 ? 'sunny' : 'murky'}.`,
    return: at % 2 ? 0.01 : -0.01,
    return_date: day(at),
  }));
  const { folder, database, server, run, file } = await desk({ rows });
  const command = (...args) => tribunal(args, { cwd: folder, env: { DATABASE_URL: database.url } });
  const json = async (...args) => JSON.parse((await command(...args, '--json')).stdout);
  const flags = ['--dictionary', 'words.csv', '--cost-bps', '3', '--model-released', day(50)];

  expect(await run(...flags)).toMatchObject({ code: 1, stderr: expect.stringContaining('words.csv') });
  expect(server.callCount).toBe(0);
  writeFileSync(join(folder, 'words.csv'), 'word,category\nSUNNY,Positive\nMURKY,Negative\n');
  expect((await run(...flags)).code).toBe(0);
  const evaluation = JSON.parse(file('evaluation.json'));
  expect(evaluation).toMatchObject({
    verdict: { n: 12, predating_model: 3 },
    baselines: { dictionary: { balanced_accuracy: 1 } },
    settings: { cost_bps: 3 },
    portfolio: null,
  });
  expect(await json('report', '--out', 'again')).toEqual(evaluation);
  expect(await json('report', '--out', 'again', '--cost-bps', '7', '--to', day(55))).toMatchObject({
    dictionary: 'words.csv',
    settings: { cost_bps: 7, model_released: { risk: day(50) } },
    notices: [expect.stringContaining(`rows released up to ${day(55)}`)],
  });
  expect(evaluation).toMatchObject(await json('evaluate', '--judgments', 'out/judgments.csv'));

  const [{ name }] = (await json('status')).runs;
  const narrower = await command('report', '--to', day(55), '--target', 'tradable');
  expect(narrower.stdout).toContain(join('results', `${name}+to-${day(55)}+tradable`, 'report.html'));
  const { stdout } = await command('compare', 'out', name);
  const score = evaluation.verdict.balanced_accuracy.toFixed(3);
  expect(stdout).toMatch(/^No verdict\. 12 test rows.*They share 60 rows/s);
  expect(stdout).toMatch(new RegExp(`Chosen aggregator[ │]+${score}[ │]+${score}[ │]+0.000`));
});

test('the live record holds only what was stored before its return began', async () => {
  const filings = [filing(1, 1, '20240506070000'), filing(2, 2, '20240506163000')];
  const site = await liveDesk({ at: '2024-05-07T03:30', edgar: { filings } });
  await site.wakeAt('2024-05-07T03:30');
  const { rows, study } = await studySelection(site.db, [], { live: true });
  const live = Object.fromEntries(rows.map((row) => [row.ticker, row.live]));
  expect(live).toEqual({ AAA: null, BBB: { up: expect.any(Boolean), target: 'tradable' } });
  expect(study.evaluation.live).toMatchObject([{ target: 'tradable', predictions: 1, n: 0 }]);
});

test('a prediction for which an agent gave no label is in no live record', async () => {
  const site = await liveDesk({
    at: '2024-05-07T03:30',
    args: ['--tickers', 'AAA,BBB', '--profile', 'paper'],
    edgar: {
      filings: [1, 2].map((cik) =>
        filing(cik, cik, '20240506163000', { text: `Release ${cik} says that sales rose.` }),
      ),
    },
  });
  site.server.behave = ({ agent, prompt }) =>
    agent === 'risk' && prompt.includes('Release 1') ? saying('I cannot give financial advice.') : undefined;
  await site.wakeAt('2024-05-07T03:30');
  const { rows, study } = await studySelection(site.db, [], { live: true });
  expect(rows.map(({ flags, live }) => [flags.includes('no_judgment'), live !== null]).sort()).toEqual([
    [false, true],
    [true, false],
  ]);
  expect(study.evaluation.live).toMatchObject([{ predictions: 1 }]);
});
