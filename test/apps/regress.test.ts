import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'csv-stringify/sync';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { expect, test } from 'vitest';
import { latexTable } from '../../apps/operations/results/export-tables.ts';
import { runRegressions } from '../../apps/operations/results/regress.ts';
import { withRecord } from '../../apps/runtime/record.ts';
import { regressionTable } from '../../core/report/regression-table.ts';
import { scratchFolder } from '../support/cli.ts';
import { releases, withWeeklyReturns } from '../support/desk.ts';
import { installation } from '../support/installation.ts';
import { fitted, simulatedPanel } from '../support/simulated-panel.ts';

const PANEL = simulatedPanel({ firms: 12, years: 4 });
const ROWS = PANEL.map(({ year: _, car, size, ...row }, at) => ({
  ...row,
  id: `row-${at}`,
  return: car,
  car_2_61: car,
  'R&D_% [x]': size,
  form: at === 0 ? '10-K' : '8-K',
  risk_label: 'neutral',
}));
const csv = (rows, options) => stringify(rows, { header: true, ...options });

function saved(content, name = 'judgments.csv') {
  const path = join(scratchFolder(), name);
  writeFileSync(path, content);
  return path;
}

const regress = (formulas, options) =>
  runRegressions([formulas].flat(), { judgments: saved(csv(ROWS)), ...options });

const european = ROWS.map((row) => ({ ...row, return_date: row.return_date.split('-').reverse().join('.') }));
const columnData = Object.keys(ROWS[0]).map((name) => ({ name, data: ROWS.map((row) => row[name]) }));

test.each([
  ['a.csv', csv(ROWS)],
  ['a.jsonl', ROWS.map((row) => JSON.stringify(row)).join('\n')],
  ['a.parquet', new Uint8Array(parquetWriteBuffer({ columnData }))],
  ['european.csv', csv(european, { delimiter: ';', cast: { number: (n) => String(n).replace('.', ',') } })],
])('%s gives the same model', async (name, content) => {
  const { models } = await regress('return ~ score + "R&D_% [x]" | ticker + year', {
    judgments: saved(content, name),
  });
  const { score, size } = fitted('car ~ score + size | ticker + year', PANEL).coefficients;
  expect(models).toMatchObject([{ n: 192, group: null, coefficients: { score, 'R&D_% [x]': size } }]);
});

test("an outcome's days come from its name, the target or --overlap", async () => {
  const days = async (...given) => (await regress(...given)).models.map((model) => model.window_days);
  expect(await days(['return ~ score', 'car_2_61 ~ score'])).toEqual([1, 60]);
  expect(await days('return ~ score', { overlap: 20 })).toEqual([20]);
  const judgments = saved(csv(ROWS.map((row) => ({ ...row, target: 'car_2_20' }))));
  expect(await days('return ~ score', { judgments })).toEqual([19]);
  const renamed = saved(csv(ROWS.map((row) => ({ ...row, car_m2_7_input: row.return }))));
  expect(await days('car_m2_7_input ~ score', { judgments: renamed })).toEqual([10]);
});

test('--where chooses rows, and --by gives a column even to a group that cannot be fitted', async () => {
  const { models, notices } = await regress('return ~ score | month', { where: ['year<2014'], by: 'form' });
  expect(models).toMatchObject(
    [
      { group: '8-K', n: 95, problem: null },
      { group: '10-K', n: 1, problem: expect.stringContaining('only 1 of the rows') },
    ].reverse(),
  );
  expect(regressionTable(models, 'form', notices).notes.join('\n')).toMatch(/\(1\) Not fitted.*year<2014/s);
});

test('--controls adds columns to a file', async () => {
  const controls = saved(
    csv(ROWS.slice(2).map(({ id }, at) => ({ id, assets: PANEL[at + 2].size }))),
    'controls.csv',
  );
  const { models, notices } = await regress('return ~ assets', { controls });
  const { size } = fitted('car ~ size', PANEL.slice(2)).coefficients;
  expect(models).toMatchObject([{ n: 190, missing: { assets: 2 }, coefficients: { assets: size } }]);
  expect(notices.join()).toContain('190 of 192');
});

test.each([
  ['return ~ scor', {}, /"scor".*did you mean "score"/],
  ['return ~ score | Ticker', {}, /did you mean "ticker"/],
  ['car_m5_20 ~ score', {}, /no column; a stored run has it with --windows -5:20/],
  ['return ~ momentum', {}, /with any --windows/],
  ['return ~ probability', {}, /name its run with --run/],
  ['return ~ constructor', {}, /no column/],
  ['return ~ risk_label', {}, /holds "neutral".*use risk_score, or put it after a \|/],
  ['return ~ car_2_61 + score', {}, /cannot be fitted: its terms give return exactly/],
  ['return ~ score', { score: '' }, /no row has a value for score/],
  ['return ~ score', { score: '1..2' }, /judgments.csv:2.*1\.\.2/],
  ['return ~ score', { return_date: 'soon' }, /judgments.csv:2.*not a date/],
])('%s is refused with %j', async (formula, cells, message) => {
  const judgments = saved(csv(ROWS.map((row) => ({ ...row, ...cells }))));
  await expect(regress(formula, { judgments })).rejects.toThrow(message);
});

test('a file gives back what was escaped for spreadsheets, and a header that only late lines have', async () => {
  const signs = ROWS.map((row, at) => ({ ...row, "'+up": at % 2 ? "'+1" : 0, rating: at % 3 ? "'-A" : 'A' }));
  const { models } = await regress('return ~ "+up"', { judgments: saved(csv(signs)), where: ['rating=-A'] });
  expect(models[0].n).toBe(128);
  const lines = [...ROWS, ...ROWS, ...ROWS.map((row) => ({ ...row, late: row.score }))];
  const judgments = saved(lines.map((row) => JSON.stringify(row)).join('\n'), 'a.jsonl');
  expect((await regress('return ~ late', { judgments })).models[0].missing).toEqual({ late: 384 });
});

test('a file without tickers is refused', async () => {
  const judgments = saved(csv(ROWS.map(({ ticker: _, ...row }) => row)));
  await expect(regress('return ~ score', { judgments })).rejects.toThrow('there is no column "ticker"');
});

test("several formulas make one table, in which a user's names stay text", async () => {
  const { models } = await regress(['return ~ score', 'car_2_61 ~ score + "R&D_% [x]" | year']);
  const table = regressionTable(models, undefined, []);
  const [plain, wide] = models.map(({ coefficients }) => coefficients.score);
  expect(table.rows.slice(2, 4)).toEqual([
    ['', ...[plain, wide].map(({ standard_error: error }) => `(${error.toPrecision(3)})`)],
    ['', '', `[${wide.overlap_standard_error.toPrecision(3)}]`],
  ]);
  expect(table.rows).toContainEqual(['Fixed effects: year', 'no', 'yes']);
  expect(table.notes[0]).toContain('The stars rest on the one in brackets');
  expect(latexTable(table)).toContain('\nR\\&D\\_\\% {[}x] &  & ');
});

test("a stored run gives what its file gives, and its aggregator's probability only on test rows", async () => {
  const site = await installation();
  const rows = withWeeklyReturns(releases(80), '2023-01-03', (at) => Math.sin(at * at) / 50);
  site.write(
    'rows.jsonl',
    rows.map((row, at) => ({ ...row, ticker: `ZZ${at % 13}`, 'firm size': at % 11 })),
  );
  expect((await site.command('run', 'rows.jsonl', '--name', 'study', '--out', 'out')).code).toBe(0);
  const [formula, calls] = ['return ~ risk_score + "firm size" | year', site.server.callCount];
  const { code, stdout, stderr } = await site.command('regress', formula, 'return ~ probability', '--json');
  expect(code, stderr).toBe(0);
  expect(JSON.parse(stdout).notices).toContain('The column return holds the reaction return.');
  const [stored, ofFit] = JSON.parse(stdout).models;
  expect((await regress(formula, { judgments: join(site.folder, 'out') })).models).toEqual([stored]);
  const tested = site.csv('out', 'predictions.csv').filter(({ sample }) => sample === 'test').length;
  expect([stored.n, ofFit.n, ofFit.missing]).toEqual([80, tested, { probability: 80 - tested }]);
  expect(site.server.callCount).toBe(calls);
  const inRecord = (work) => withRecord({ databaseUrl: site.database.url }, work);
  await expect(runRegressions([formula], { run: ['other'] }, inRecord)).rejects.toThrow('nothing is named');
});
