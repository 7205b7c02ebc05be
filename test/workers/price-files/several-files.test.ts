import { expect, test } from 'vitest';
import { parquet } from '../../support/input-files.ts';
import { load, near } from '../../support/price-files.ts';

/** A file for each day from 1 May, with a row of ZZQ's. */
const dayFiles = (header, ...days) =>
  Object.fromEntries(
    days.map((day, at) => [`day${at}.csv`, [`ticker,date,${header}`, `ZZQ,2024-05-0${at + 1},${day}`]]),
  );

test('files of one day each give all three returns, and the benchmark', async () => {
  const day = (start, ...rows) => [
    'ticker,open,close,window_start',
    ...rows.map((row) => `${row},${start}000000000`),
  ];
  const { at, problems } = await load({
    'c.csv': day(1714536000, 'ZZQ,99,100', 'SPY,50,50'),
    'b.csv': day(1714622400, 'SPY,50,51', 'ZZQ,104,110'),
    'a.csv': day(1714708800, 'ZZQ,111,108'),
  });
  expect(problems).toEqual([]);
  expect(at()).toMatchObject({
    reaction: { value: near(0.1), benchmark: near(0.02) },
    following: { value: near(108 / 110 - 1), benchmark: null },
    tradable: { value: near(110 / 104 - 1) },
  });
});

test.each([
  ['close,split,dividend', '100,1,0', '80.6,1.25,1'],
  ['close,adjusted_close', '100,100', '102,102'],
  ['close,adjusted_close', '100,50', '102,51'],
  ['close,adjusted_close', '100,80', '81.6,81.6'],
  ['prccd,ajexdi,trfd', '100,1.25,1', '80,1,1.02'],
  ['prccd,ajexdi', '100,1', '102,4'],
  ['PRC,RET', '100,0', '51,0.02'],
])('files of one day each give +2%% from %s of %s and %s', async (...columns) => {
  expect((await load(dayFiles(...columns))).at().reaction.value).toEqual(near(0.02));
});

test.each([
  ['a split', 'suspected_split', 'close', '100', '51'],
  [
    'a split that the earlier file is too old to know',
    'suspected_split',
    'close,adj_close',
    '100,100',
    '51,51',
  ],
  ['a later restatement', 'missing_price', 'close,adj_close', '100,100', '102,99'],
  ['closes that are only adjusted', 'missing_price', 'adj_close', '100', '102'],
])('files of one day each give no return across %s', async (_, reason, ...columns) => {
  expect((await load(dayFiles(...columns))).at().reaction).toMatchObject({ value: null, reason });
});

test('a missing day is never bridged, and two files that differ on a day are both named', async () => {
  const { 'day1.csv': second, ...others } = dayFiles('close', '100', '102', '104');
  expect((await load(others)).at().following.value).toBeNull();
  const copied = await load({ ...others, 'x.csv': second, 'y.csv': second });
  expect([copied.at().reaction.value, copied.problems]).toEqual([near(0.02), []]);
  const rivals = await load({ ...others, 'x.csv': second, 'y.csv': second.with(1, 'ZZQ,2024-05-02,109') });
  expect(rivals.at().reaction.value).toBeNull();
  expect(rivals.problems).toEqual(['y.csv: x.csv gives ZZQ other prices on 2024-05-02, so neither is used']);
});

test('longer files join on closes as they were traded, and not on restated ones', async () => {
  const april = ['date,close,adj_close', '2024-04-30,90,90', '2024-05-01,100,100'];
  const reaction = async (...may) =>
    (await load({ 'a/ZZQ.csv': april, 'b/ZZQ.csv': may })).at().reaction.value;
  expect(await reaction('date,close', '2024-05-02,102', '2024-05-03,99')).toEqual(near(0.02));
  expect(await reaction('date,close', '2024-05-02,102')).toEqual(near(0.02));
  expect(await reaction('date,close', '2024-05-02,97.31842', '2024-05-03,99')).toBeNull();
  expect(await reaction('date,close,adj_close', '2024-05-02,102,97', '2024-05-03,99,94')).toBeNull();
});

test.each([
  ['2024-05-0#.csv', (close) => ['Symbol,Close', `ZZQ,${close}`]],
  ['NYSE_2024050#.csv', (close) => [',ticker,close', `0,ZZQ,${close}`]],
  ['date=2024-05-0#/part-0.parquet', (close) => parquet([{ ticker: 'ZZQ', close }])],
])('a file without dates is dated by its name: %s', async (name, content) => {
  const { at, notices } = await load({
    [name.replace('#', 1)]: content(100),
    [name.replace('#', 2)]: content(102),
  });
  expect(at().reaction.value).toEqual(near(0.02));
  expect(notices).toContain('Price files without a date column are dated by their names (2 in all).');
});

test('a history that is named for the day of its download is not dated by its name', async () => {
  const rows = ['ticker,when,close', 'ZZQ,2024-05-01,100', 'ZZQ,2024-05-02,102'];
  await expect(load({ 'prices_20240603.csv': rows })).rejects.toThrow('--price-column date=HEADER');
  const dated = await load({ 'prices_20240603.csv': rows.with(0, 'ticker,date,close') });
  expect(dated.at().reaction.value).toEqual(near(0.02));
});
