import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { refitRun } from '../../apps/operations/results/select-runs.ts';
import { withRecord } from '../../apps/runtime/record.ts';
import { parseCsv, releases, withWeeklyReturns } from '../support/desk.ts';
import { installation } from '../support/installation.ts';
import { barsFrom } from '../support/price-server.ts';
import { serve } from '../support/served.ts';

const calls = (rows) =>
  Object.fromEntries(rows.map((row) => [row.id, [Number(row.probability), row.prediction, row.sample]]));

async function served() {
  const site = await installation();
  const api = await serve(site, ['--with-workers']);
  await api.ready();
  const text = async (path) => (await api.send(path)).body.text();
  async function submit(body) {
    const { run } = await api.post('/api/disclosures', body);
    await api.reaches(run.name, 'done');
    return run.name;
  }
  return {
    ...site,
    api,
    text,
    submit,
    verdicts: async (query) => parseCsv(await text(`/verdicts.csv?${query}`)),
  };
}

test('a backfill that workers finish is fitted, and its page, API rows and files keep to that fit', async () => {
  const { api, text, submit, verdicts, command, csv, server } = await served();
  const rows = withWeeklyReturns(releases(90), '2022-01-04');
  await submit({ name: 'all', rows });
  const own = calls(await verdicts('run=all'));
  expect(Object.values(own).filter(([probability]) => probability > 0)).toHaveLength(90);

  await submit({ name: 'some', rows: rows.slice(30).map((row) => ({ ...row, return: -row.return })) });
  await api.post('/api/aggregators/2/promote');
  expect(calls(await verdicts('run=some'))['release-40']).not.toEqual(own['release-40']);
  await command('report', 'all');
  for (const shown of [
    csv('results/all/predictions.csv'),
    await verdicts('run=all'),
    parseCsv(await text('/evaluation/predictions.csv?run=all')),
    (await api.get('/api/predictions?run=all')).predictions,
  ])
    expect(calls(shown)).toEqual(own);
  expect(await text('/runs/all/40')).toContain('Aggregator 1');
  const listed = (await api.get('/api/predictions?id=release-40')).predictions;
  expect(listed.map(({ run, aggregator }) => `${run} ${aggregator}`)).toEqual([
    'some 2',
    'all 1',
    'all null',
  ]);
  expect(server.callCount).toBe(270);
});

test("a live run's report names what served, and a kept report gains each new live run", async () => {
  const { api, text, submit, command } = await served();
  await submit({ name: 'history', rows: withWeeklyReturns(releases(60), '2022-01-04') });
  await api.post('/api/aggregators/1/promote');
  const evaluation = async (query) => JSON.parse(await text(`/evaluation/evaluation.json?${query}`));
  expect((await evaluation('run=history&live=yes')).rows.scored).toBe(60);
  const live = await submit({ live: true, rows: releases(1, 100) });
  expect((await evaluation('run=history&live=yes')).rows.scored).toBe(61);
  expect((await evaluation(`run=${live}`)).notices).toEqual([
    expect.stringContaining('served, by aggregator 1'),
  ]);
  expect(await text(`/evaluation/report.html?run=${live}`)).not.toContain('No aggregator was trained');
  const other = await command('report', 'history', '--live', '--target', 'following', '--json');
  expect(JSON.parse(other.stdout).notices).toContainEqual(expect.stringContaining('predicted anew'));
});

/** Sixty releases of ZZQA, one each trading day. `prices` writes closes that move by `step`, for the first `days`. */
async function priced() {
  const site = await installation();
  const dates = barsFrom('2024-01-02', Array(63).fill(0)).map(({ date }) => date);
  site.write(
    'rows.jsonl',
    releases(60).map((row, at) => ({ ...row, released_at: `${dates[at + 1]} 07:00 ET` })),
  );
  function prices(steps, days = 63) {
    const name = `${Object.entries(steps).flat().join('-')}-${days}.csv`;
    const lines = Object.entries(steps).flatMap(([ticker, step]) =>
      dates.slice(0, days).map((date, at) => `${ticker},${date},${100 + ((at * step) % 11)}`),
    );
    writeFileSync(join(site.folder, name), `ticker,date,adj_close\n${lines.join('\n')}`);
    return ['--prices', name];
  }
  async function results(...args) {
    const { code, stdout, stderr } = await site.command(...args, '--out', 'out', '--json');
    expect(code, stderr).toBe(0);
    const [predictions, judgments] = [site.csv('out/predictions.csv'), site.csv('out/judgments.csv')];
    return { ...JSON.parse(stdout), predictions, judgments };
  }
  const stored = () =>
    site.database.query(`select name, target, fit, outcomes, benchmark from tribunal.runs
      join tribunal.members on run = id where name = 'run-1' order by position`);
  const refit = (flags) =>
    withRecord({ databaseUrl: site.database.url }, (db) => refitRun(db, 'run-1', flags));
  return { ...site, prices, results, stored, refit };
}

test('another target is a second run, and other prices or another benchmark are a view, until `refit`', async () => {
  const { prices, results, stored, command, server, refit, folder } = await priced();
  const first = await results('run', 'rows.jsonl', ...prices({ ZZQA: 7, SPY: 5 }));
  const before = await stored();

  await results('run', 'rows.jsonl', ...prices({ ZZQA: 7, SPY: 5 }), '--target', 'following');
  const { runs } = JSON.parse((await command('status', '--json')).stdout);
  expect([runs.length, server.callCount]).toEqual([2, 180]);

  const other = await results('run', 'rows.jsonl', ...prices({ ZZQA: 3, SPY: 5 }));
  expect([other.judgments[0].return, other.notices]).toEqual([
    expect.stringMatching(/^0\.03/),
    [expect.stringContaining('No run was changed')],
  ]);
  const view = await results('report', 'run-1', ...prices({ MSFT: 2 }), '--benchmark', 'MSFT');
  expect([view.benchmark, view.judgments[0].return]).toEqual(['MSFT', first.judgments[0].return]);
  expect(Number(view.judgments[0].reaction_benchmark)).toBeCloseTo(0.02);
  expect(await command('report', 'run-1', '--benchmark', 'MSFT')).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/benchmark SPY.*MSFT.*--prices/),
  });
  expect(await stored()).toEqual(before);
  expect(await results('report', 'run-1', '--benchmark', 'SPY')).toEqual(first);

  await refit({ prices: [join(folder, prices({ ZZQA: 3, SPY: 5 })[1])] });
  expect(await results('report', 'run-1')).toEqual({ ...other, notices: [] });
});

test('missing returns fill in, and the predictions move only when a command names the run', async () => {
  const { prices, results, database, refit } = await priced();
  expect((await results('run', 'rows.jsonl')).rows.labelled).toBe(0);
  await results('report', ...prices({ ZZQA: 7 }, 56));
  const partial = await results('report');
  expect([partial.rows.labelled, partial.predictions[0].method]).toEqual([
    55,
    expect.stringContaining('aggregator'),
  ]);
  const whole = await results('run', 'rows.jsonl', ...prices({ ZZQA: 7 }));
  expect([whole.rows.labelled, whole.notices]).toEqual([60, [expect.stringContaining('fitted again')]]);

  // As if a provider had filled in the last five after the first fit.
  await database.query('update tribunal.runs set fit = 1');
  const standing = await results('report');
  expect([calls(standing.predictions), standing.rows.labelled]).toEqual([calls(partial.predictions), 60]);
  expect(standing.notices).toEqual([expect.stringContaining('still those of aggregator 1')]);
  await refit({});
  expect((await results('report')).predictions).toEqual(whole.predictions);
});

test("the verdicts show one named run at a time, with that run's returns", async () => {
  const site = await priced();
  site.write('one.jsonl', [{ ...releases(1)[0], released_at: '2024-01-03 07:00 ET' }]);
  await site.results('run', 'one.jsonl', '--mask');
  await site.results('run', 'one.jsonl');
  await site.command('backfill', 'one.jsonl', '--name', 'priced', ...site.prices({ ZZQA: 7 }));
  const api = await serve(site);
  const text = async (path) => (await api.send(path)).body.text();
  const page = await text('/');
  expect(page.match(/<tbody>/g)).toHaveLength(1);
  expect(page).toMatch(/value="priced" selected.*value="run-2".*value="run-1".*\+7\.00%/s);
  expect(page).not.toContain('were masked');
  expect(await text('/?run=run-1')).toContain('Names, tickers and dates were masked.');
  expect(parseCsv(await text('/verdicts.csv?run=run-1'))).toMatchObject([{ run: 'run-1', return: '' }]);
});

test('a command that is repeated without its cost and word list keeps them, and its aggregator', async () => {
  const { write, command, folder } = await installation();
  write('rows.jsonl', withWeeklyReturns(releases(90), '2022-01-04'));
  writeFileSync(join(folder, 'words.csv'), 'word,category\nrose,positive\nfell,negative');
  const first = await command('run', 'rows.jsonl', '--json', '--cost-bps', '25', '--dictionary', 'words.csv');
  expect(JSON.parse(first.stdout)).toMatchObject({
    settings: { cost_bps: 25 },
    baselines: { dictionary: {} },
  });
  const again = await command('run', 'rows.jsonl', '--json');
  expect(again.stdout).toBe(first.stdout);
  expect(again.stderr).not.toContain('fitted again');
  expect((await command('report', 'run-1', '--json')).stdout).toBe(first.stdout);
});
