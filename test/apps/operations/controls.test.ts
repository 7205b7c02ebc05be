import { expect, test } from 'vitest';
import { readColumns } from '../../../apps/operations/results/read-columns.ts';
import { fileOf, parquet, readFiles } from '../../support/input-files.ts';

const JUDGMENTS = [
  'id,ticker,cik,released_at,gvkey,sector,return_date,return',
  'a,BRK.B,1067983,2024-03-31T23:30:00-04:00,002176,F,,',
  'b,BRK.B,1067983,2024-04-01T08:00:00-04:00,002176,F,,',
  'c,NA,77,2024-04-01T08:00:00-04:00,,T,,',
];

async function joined(content, flags = {}, judgments = JUDGMENTS) {
  const controls = fileOf('firms.csv', content);
  const read = await readColumns(fileOf('judgments.csv', judgments), { controls, ...flags });
  const cells = (name) => read.origins.map((_, at) => new Map(read.columns).get(name)(at));
  return { cells, notice: read.notices[0] };
}

test("a row takes its firm's latest controls from a day before its release, in New York", async () => {
  const { cells, notice } = await joined([
    'tic,date,size',
    'brk-b,2024-04-01,4',
    'BRK/B,2023-12-31,02',
    'BRK.B,2024-03-31,3',
    'BRK.B,,9',
    'NA,2024-04-01,5',
  ]);
  expect(cells('size')).toEqual(['02', '3', null]);
  expect(cells('controls_date')).toEqual(['2023-12-31', '2024-03-31', null]);
  expect(notice).toBe(
    'The controls in firms.csv match 2 of 3 rows, by tic and the latest date before the day of the release.',
  );
});

test.each([
  ['an id, whatever the date', ['id,date,size', 'b,soon,1', 'c,2030-01-01,2'], {}, [null, '1', '2']],
  ['an id, unless the ticker differs', ['id,ticker,size', 'a,IBM,1', 'b,BRK-B,2'], {}, [null, '2', null]],
  ['a gvkey that has lost its zeros', ['GVKEY,size', '2176.0,1', ',2'], {}, ['1', '1', null]],
  ['the key that most rows have', ['gvkey,cik,size', '2176,0001067983,1', '5,77,2'], {}, ['1', '1', '2']],
  ['the one shared column', ['sector,date,size', 'T,20240101,1'], {}, [null, null, '1']],
  ['a named key', ['cik,sector,size', '1,F,1'], { controlsKey: 'sector' }, ['1', '1', null]],
  [
    'the day that figures came out, not their period',
    ['cik,datadate,rdq,size', '77,2023-12-31,2024-02-01,1', '77,2024-03-31,2024-05-01,2'],
    {},
    [null, null, '1'],
  ],
  [
    'a named date',
    ['cik,known,size', '77,2024-01-05,1', '77,2025-01-05,2'],
    { controlsDate: 'known' },
    [null, null, '1'],
  ],
  [
    'copies, and duplicates that no row takes',
    ['cik,size', '77,1', '77,1', '9,1', '9,2'],
    {},
    [null, null, '1'],
  ],
  ['a Parquet file', parquet([{ cik: 77, date: '2024-01-05', size: 1.5 }]), {}, [null, null, '1.5']],
])('controls join by %s', async (_, content, flags, sizes) => {
  expect((await joined(content, flags)).cells('size')).toEqual(sizes);
});

test('a column that the rows have too is kept under another name, and a datadate is doubted', async () => {
  const { cells, notice } = await joined(['cik,datadate,sector', '77,2024-01-01,mine']);
  expect([cells('sector')[2], cells('sector_control')[2]]).toEqual(['T', 'mine']);
  expect(notice).toMatch(/A datadate ends a period.*already have sector/);
});

test.each([
  [
    ['cik,date,size', '77,2024-01-01,1', '77,2024-01-01,2'],
    /csv:2 and .*csv:3 differ.*cik "77" on 2024-01-01/,
  ],
  [['cik,fyear,size', '77,2022,1', '77,2023,2'], 'name a column of dates with --controls-date'],
  [['id,size', 'a,1', 'a,2'], 'both are for id "a"; keep one.'],
  [['cik,date,size', '77,2024-03,1'], 'firms.csv:2: date "2024-03" is not a date'],
  [['cik,date,size', '77,01/04/2024,1'], '--date-order'],
  [['cik,date,size', '77,2024-04-01,1'], 'no row matches firms.csv by cik and a date before its release'],
  [['permno,size', '10107,1'], 'no row has a permno'],
  [['firm,size', 'x,1'], 'there is no column "id"'],
])('%j is refused', async (content, message) => {
  await expect(joined(content)).rejects.toThrow(message);
});

test('a return date never stands in for the release', async () => {
  const judgments = ['cik,return_date,return', '77,2024-04-02,0.1'];
  await expect(joined(['cik,date,size', '77,2024-04-01,1'], {}, judgments)).rejects.toThrow('released_at');
});

test("a Parquet file's own columns travel with its rows", async () => {
  const row = { ticker: 'A', date: '2024-05-02', text: 'Sales rose.', gvkey: '001004', size: 1.5 };
  const { disclosures } = await readFiles({ 'rows.parquet': parquet([row]) });
  expect(disclosures[0].columns).toEqual({ gvkey: '001004', size: '1.5' });
});
