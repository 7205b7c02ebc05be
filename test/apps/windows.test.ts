import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { inspect } from '../../apps/operations/inspect/inspect.ts';
import { promote } from '../../apps/operations/models/promotion.ts';
import { compareNamed } from '../../apps/operations/results/compare.ts';
import { evaluateFile } from '../../apps/operations/results/read-judgments.ts';
import { refitRun, studySelection } from '../../apps/operations/results/select-runs.ts';
import { writeResults } from '../../apps/operations/results/write-results.ts';
import { withRecord } from '../../apps/runtime/record.ts';
import { windowCells } from '../../core/market/abnormal-returns.ts';
import { parseWindow } from '../../core/market/event-windows.ts';
import { renderComparison } from '../../core/report/comparison.ts';
import { loadPredicted } from '../../db/results/run-rows.ts';
import { releases } from '../support/desk.ts';
import { fileOf } from '../support/input-files.ts';
import { installation } from '../support/installation.ts';
import { barsFrom } from '../support/price-server.ts';
import { seeded } from '../support/simulated-agents.ts';

const near = (value) => expect.closeTo(value, 10);
const windowsOf = (...texts) => texts.map(parseWindow);
const [DAYS, FIRST_EVENT] = [400, 260];

function walk(seed) {
  const { normal } = seeded(seed);
  let close = 100;
  const step = () => {
    close *= 1 + normal() / 100;
    return close;
  };
  return barsFrom('2022-01-03', Array.from({ length: DAYS }, step));
}
const BARS = { ZZQA: walk(1), SPY: walk(2) };
const returnOn = (bars, day) => bars[day].close / bars[day - 1].close - 1;
const car = (day, from, to, { ZZQA, SPY } = BARS) =>
  Array.from(
    { length: to - from + 1 },
    (_, at) => returnOn(ZZQA, day + from + at) - returnOn(SPY, day + from + at),
  ).reduce((a, b) => a + b);
const pricesFile = (bars) =>
  fileOf('prices.csv', [
    'ticker,date,adj_close',
    ...Object.entries(bars).flatMap(([ticker, days]) =>
      days.map(({ date, close }) => `${ticker},${date},${close}`),
    ),
  ]);
const eventRows = (n) =>
  releases(n).map((row, at) => ({ ...row, released_at: `${BARS.SPY[FIRST_EVENT + at].date} 07:00 ET` }));
const cells = ({ rows }) => rows.map((row) => windowCells(row.windows));

async function inspected(rows, options) {
  const [found, said] = [[], []];
  const input = fileOf(
    'rows.jsonl',
    rows.map((row) => JSON.stringify(row)),
  );
  for await (const { windows } of inspect([input], options, (line) => said.push(line))) found.push(windows);
  return { found, said: said.join('\n') };
}

test('a run keeps its windows and its daily returns, and other windows or prices are a view', async () => {
  const { write, command, csv, folder, database } = await installation();
  const rows = eventRows(100).map((row, at) => ({ ...row, momentum: at % 7, car_9_9: 'mine' }));
  write('rows.jsonl', [...rows, { ...rows[0], id: 'unpriced', ticker: 'ZZQB' }]);
  const factors = fileOf('factors.csv', [
    ',Mkt-RF,RF',
    ...BARS.SPY.slice(1).map(({ date }, at) => `${date},${100 * returnOn(BARS.SPY, at + 1)},0`),
  ]);
  const prices = [pricesFile(BARS)];
  const flags = [
    '--windows',
    '-5:-1,0:60',
    '--target',
    'car_2_4',
    '--factors',
    factors,
    '--feature',
    'momentum',
  ];
  const run = await command('run', 'rows.jsonl', ...flags, '--out', 'first', '--json', '--prices', ...prices);
  expect(run.code, run.stderr).toBe(0);
  expect(run.stderr).toContain(
    'car_0_60: 80 rows with it, 21 without (1: no prices for the ticker; 20: the prices end',
  );
  expect(run.stderr).toContain('momentum as momentum_input.');
  const first = JSON.parse(run.stdout);
  expect([first.rows.overlapping, first.windows.factors.names, first.drift.n]).toEqual([8, ['Mkt-RF'], 80]);
  expect(readFileSync(join(folder, 'first', 'report.html'), 'utf8')).toMatch(
    /id="drift".*80 of 101 rows.*Each fifth of the score.*<svg/s,
  );
  const judged = csv('first', 'judgments.csv');
  expect(judged[3]).toMatchObject({ return: judged[3].car_2_4, momentum_input: '3', car_9_9: 'mine' });
  expect(judged[100]).toMatchObject({ return: '', car_m5_m1: '', unlabelled_reason: 'no_prices' });

  const { evaluation } = await evaluateFile(join(folder, 'first'), {});
  for (const key of ['verdict', 'rows', 'split', 'methods', 'walk_forward', 'probabilities'])
    expect(evaluation[key], key).toEqual(first[key]);

  await withRecord({ databaseUrl: database.url }, async (db) => {
    const study = (flags = {}) => studySelection(db, ['run-1'], flags);
    const expectAsFirst = async () => {
      await writeResults(join(folder, 'again'), await study());
      for (const name of ['judgments.csv', 'predictions.csv', 'evaluation.json', 'report.html'])
        expect(readFileSync(join(folder, 'again', name), 'utf8')).toBe(
          readFileSync(join(folder, 'first', name), 'utf8'),
        );
    };
    const own = cells(await study());
    const { found } = await inspected(rows, {
      prices,
      factors: [factors],
      windows: windowsOf('-5:-1', '0:60', '2:4'),
    });
    expect(found).toEqual(own.slice(0, 100));
    const [served] = await loadPredicted(db, [{ run: 1, position: 3 }]);
    expect([served.return, windowCells(served.windows)]).toEqual([own[3].car_2_4, own[3]]);

    // With the market as the one factor and no risk-free rate, the two models are the same.
    expect(cells(await study({ abnormal: 'market-model' }))[3].car_2_4).toEqual(near(own[3].car_2_4));
    const view = await study({ abnormal: 'benchmark', windows: windowsOf('1:30') });
    expect([cells(view)[3].car_1_30, view.rows[3].return]).toEqual([
      near(car(263, 1, 30)),
      near(car(263, 2, 4)),
    ]);
    expect(view.folder).toBe(join('results', 'run-1+car_1_30-car_2_4-benchmark'));
    expect(view.facts.notices).toContainEqual(expect.stringContaining('Chosen after the run: another model'));

    // The rows' own days agree, and only a day long before them differs.
    const revised = [pricesFile({ ...BARS, ZZQA: BARS.ZZQA.with(100, { ...BARS.ZZQA[100], close: 150 }) })];
    const repriced = await study({ prices: revised });
    expect([repriced.folder.endsWith('+prices'), cells(repriced)[0].beta === own[0].beta]).toEqual([
      true,
      false,
    ]);
    await expectAsFirst();

    const comparison = await compareNamed(['run-1', join(folder, 'first')], {}, (work) => work(db));
    expect([comparison.split, comparison.rows.other_return]).toEqual([first.split, 0]);
    expect(renderComparison(comparison)).toContain(`${first.rows.overlapping} left out since their window`);
    await expect(promote(db, 1)).rejects.toThrow('predicts car_2_4, a window for research');
    expect(cells(await refitRun(db, 'run-1', { prices: revised }))).toEqual(cells(repriced));
  });

  await command('run', 'rows.jsonl', '--target', 'car_2_4', '--out', 'second', '--prices', ...prices);
  expect(await database.query('select name from tribunal.runs')).toHaveLength(2);
  expect(Number(csv('second', 'judgments.csv')[3].return)).toEqual(near(car(263, 2, 4)));

  writeFileSync(
    join(folder, 'mixed.csv'),
    readFileSync(join(folder, 'first', 'judgments.csv'), 'utf8').replace(
      /(release-9,.*)car_2_4/,
      '$1reaction',
    ),
  );
  await expect(evaluateFile(join(folder, 'mixed.csv'), {})).rejects.toThrow('a file has one window');
});

test("a provider's late days fill in when the command is repeated, and stored ones stand", async () => {
  const until = (day) => ({ ZZQA: BARS.ZZQA.slice(0, day), SPY: BARS.SPY.slice(0, day) });
  const { write, command, csv, prices, database } = await installation({ prices: { bars: until(271) } });
  write('rows.jsonl', eventRows(2));
  const run = async (...flags) => {
    const { code, stderr } = await command('run', 'rows.jsonl', '--price-provider', 'yahoo', ...flags);
    expect(code, stderr).toBe(0);
    return csv('results', 'judgments.csv').map((row) => row.car_0_10 && Number(row.car_0_10));
  };
  expect(await run('--windows', '0:10')).toEqual([near(car(260, 0, 10)), '']);
  prices.bars = { ...BARS, ZZQA: BARS.ZZQA.with(265, { ...BARS.ZZQA[265], close: 150 }) };
  expect(await run()).toEqual([near(car(260, 0, 10)), near(car(261, 0, 10))]);
  expect(prices.requests).toHaveLength(4);

  // As a run that was stored before daily returns were.
  await database.query('delete from tribunal.daily_returns; update tribunal.members set security = null');
  await withRecord({ databaseUrl: database.url }, async (db) => {
    const { facts } = await studySelection(db, [], {});
    expect(facts.windows.columns.car_0_10.reasons).toEqual({ no_daily_returns: 2 });
    await studySelection(db, [], { prices: [pricesFile(BARS)] });
    expect(cells(await studySelection(db, [], {}))[1].car_0_10).toEqual(near(car(261, 0, 10)));
  });
});

test('a window follows the PERMNO that had the ticker on day 0', async () => {
  const lines = (permno, tickerOn, value) =>
    BARS.SPY.slice(258, 266).map(({ date }, at) => `${permno},${date},${tickerOn(at)},10,${value}`);
  const crsp = fileOf('crsp.csv', [
    'PERMNO,date,TICKER,PRC,RET',
    ...lines(1, (at) => (at < 4 ? 'ZZQA' : 'ZZQN'), 0.02),
    ...lines(2, (at) => (at < 4 ? 'ZZQO' : 'ZZQA'), -0.03),
    ...lines(3, () => 'SPY', 0.01),
  ]);
  const { found } = await inspected(eventRows(3), { prices: [crsp], windows: windowsOf('0:3') });
  expect(found.map(({ car_0_3 }) => car_0_3)).toEqual([0.04, 0.04, -0.16].map(near));
});

test('flags that need prices say so', async () => {
  const rows = eventRows(1);
  expect((await inspected(rows, { benchmark: 'QQQ' })).said).toContain('The benchmark QQQ is not used');
  await expect(inspected(rows, { windows: windowsOf('0:1') })).rejects.toThrow('add --prices');
  await expect(inspected(rows, { abnormal: 'market-model' })).rejects.toThrow('add --windows');
});
