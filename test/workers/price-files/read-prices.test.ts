import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { parquet, workbook } from '../../support/input-files.ts';
import { load, near } from '../../support/price-files.ts';

const WEEK = ['date,open,close', '2024-05-01,99,100', '2024-05-02,104,110', '2024-05-03,111,108'];

test('a release before the open and one after the close get different days', async () => {
  const { at } = await load({ 'ZZQ.csv': WEEK });
  expect(at('05-02T07:00')).toMatchObject({
    reaction: { date: '2024-05-02', value: near(0.1) },
    following: { date: '2024-05-03', value: near(108 / 110 - 1) },
    tradable: { date: '2024-05-02', value: near(110 / 104 - 1) },
  });
  expect(at('05-02T16:05')).toMatchObject({
    reaction: { date: '2024-05-03', value: near(108 / 110 - 1) },
    tradable: { date: '2024-05-03', value: near(108 / 111 - 1) },
  });
});

describe('each layout gives the same returns', () => {
  const records = [
    { symbol: 'ZZQ', date: '2024-05-01', open: 990.5, close: 1000 },
    { symbol: 'ZZQ', date: '2024-05-02', open: 1250, close: 1100 },
  ];
  const tiingo = records.map(({ date, open, close }) => ({
    ...{ date: `${date}T00:00:00.000Z`, open, close },
    ...{ adjClose: close / 2, adjOpen: open / 2, divCash: 0, splitFactor: 1 },
  }));
  const byDate = (fields) => Object.fromEntries(records.map((record) => [record.date, fields(record)]));
  const numbered = byDate(({ open, close }) => ({ '1. open': `${open}`, '4. close': `${close}` }));
  const alphaVantage = {
    'Meta Data': { '1. Information': 'Daily', '2. Symbol': 'ZZQ' },
    'Time Series (Daily)': numbered,
  };
  const unnamed = records.map(({ symbol: _, ...record }) => record);
  const TWO_FIRMS = '2024-05-01,,1000,,990\n2024-05-02,2,1100,1,1250';
  const PLAIN = 'Date,Open,Close\n2024-05-01,990,1000\n2024-05-02,1250,1100\n';

  // biome-ignore format: a line for each file
  test.each([
    ['long.csv', 'ticker,date,open,close\nzzq,2024-05-02,1250,1100\nZZR,2024-05-02,1,2\nzzq,2024-05-01,990,1000'],
    ['ZZQ (1).csv.gz', gzipSync(PLAIN)],
    ['zzq_us_d.csv', PLAIN],
    ['zzq.us.txt', '<TICKER>,<PER>,<DATE>,<TIME>,<OPEN>,<CLOSE>\nZZQ.US,D,20240501,000000,990,1000\nZZQ.US,D,20240502,000000,1250,1100'],
    ['yahoo_ZZQ.csv', 'Date,Open,Close,Adj Close\n2024-04-30,null,null,null\n2024-05-01,990,1020,500\n2024-05-02,1250,1100,550'],
    ['nasdaq_ZZQ.csv', 'Date, Close/Last, Open\n05/02/2024, $1100.00, $1250\n05/01/2024, $1000.00, $990\n04/30/2024, $9, $9'],
    ['daily_adjusted_ZZQ.csv', 'timestamp,open,close,adjusted_close,dividend_amount,split_coefficient\n2024-05-02,1250,1100,550,0.0,1.0\n2024-05-01,990,1000,500,0.0,1.0'],
    ['history_ZZQ.csv', ',Open,Close,Dividends,Stock Splits\n2024-05-01 00:00:00-04:00,990,1000,0,0\n2024-05-02 00:00:00-04:00,1250,1100,5,0'],
    ['download.csv', 'Price,Close,Close,Open,Open\nTicker,ZZR,ZZQ,ZZR,ZZQ\nDate,,,,\n2024-05-01,,1000,,990\n2024-05-02,2,1100,1,1250'],
    ['grouped.csv', 'Ticker,ZZQ,ZZQ\nPrice,Open,Close\nDate,,\n2024-05-01,990,1000\n2024-05-02,1250,1100'],
    ['unlabelled.csv', `,Close,Close,Open,Open\n,ZZR,ZZQ,ZZR,ZZQ\nDate,,,,\n${TWO_FIRMS}`],
    ['datareader.csv', `Attributes,Close,Close,Open,Open\nSymbols,LOW,ZZQ,LOW,ZZQ\n${TWO_FIRMS}`],
    ['tickers_first.csv', `,ZZR,ZZQ,ZZR,ZZQ\n,Close,Close,Open,Open\nDate,,,,\n${TWO_FIRMS}`],
    ['no_index.csv', 'Date,Open,Close\n,ZZQ,ZZQ\n2024-05-01,990,1000\n2024-05-02,1250,1100'],
    ['own_column.csv', 'Price,Open,Close,Signal\nTicker,ZZQ,ZZQ,\nDate,,,\n2024-05-01,990,1000,buy\n2024-05-02,1250,1100,sell'],
    ['row_numbers.csv', 'Price,Date,Open,Close\nTicker,,ZZQ,ZZQ\n0,2024-05-01,990,1000\n1,2024-05-02,1250,1100'],
    ['merged.xlsx', workbook({ Sheet1: [[null, 'Close', null, 'Open', null], [null, 'ZZR', 'ZZQ', 'ZZR', 'ZZQ'], ['Date'], ...records.map(({ date, open, close }) => [new Date(date), 1, close, 1, open])] })],
    ['flattened.csv', `Date,Close_ZZR,Close_ZZQ,Open_ZZR,Open_ZZQ\n${TWO_FIRMS}`],
    ['tuples.csv', `Date,"('Close', 'ZZR')","('Close', 'ZZQ')","('Open', 'ZZR')","('Open', 'ZZQ')"\n${TWO_FIRMS}`],
    ['quantmod.csv', 'Index,ZZQ.Open,ZZQ.Close,ZZQ.Adjusted\n2024-05-01,990,1020,500\n2024-05-02,1250,1100,550'],
    ['query.json', JSON.stringify(alphaVantage, null, 4)],
    ['query.txt', JSON.stringify(alphaVantage)],
    ['numbered_ZZQ.csv', 'date,1. open,4. close,5. adjusted close\n2024-05-02,1250,1100,550\n2024-05-01,990,1020,500'],
    ['by_date_ZZQ.json', JSON.stringify(byDate(({ open, close }) => ({ open, close })))],
    ['split_ZZQ.json', JSON.stringify({ columns: ['Open', 'Close'], index: records.map(({ date }) => Date.parse(date)), data: [[990, 1000], [1250, 1100]] })],
    ['historical.json', JSON.stringify({ symbol: 'ZZQ', historical: unnamed })],
    ['time_series.json', JSON.stringify({ meta: { symbol: 'ZZQ' }, values: unnamed, status: 'ok' })],
    ['tiingo_ZZQ.json', JSON.stringify(tiingo)],
    ['european.csv', '\uFEFFKurse\r\n\r\nSymbol;Date;Open;Close\r\nZZQ;01.05.2024;990;1.000\r\nZZQ;02.05.2024;1.250;1.100,00\r\nZZQ;13.05.2024;1;1'],
    ['thousands.csv', 'TICKER,DATE,OPEN,CLOSE\nZZQ,"May 1, 2024",990,"1,000"\nZZQ,"May 2, 2024","1,250","1,100.00"'],
    ['sheets.xlsx', workbook({ ZZQ: [['Date', 'Open', 'Close'], ...records.map(({ date, open, close }) => [new Date(date), open, close])] })],
    ['long.parquet', parquet(records.map((record) => ({ ...record, date: new Date(record.date) })))],
  ])('%s', async (name, content) => {
    const { at, problems } = await load({ [name]: await content });
    expect(problems).toEqual([]);
    expect(at()).toMatchObject({ reaction: { value: near(0.1) }, tradable: { value: near(-0.12) } });
  });
});

test("a service's refusal that was saved in place of prices is named as one", async () => {
  const refusal = JSON.stringify({ Information: 'Too many requests today.' }, null, 4);
  await expect(load({ 'ZZQ.csv': refusal })).rejects.toThrow(/a service's message.*Too many requests today/);
});

describe('a column for each ticker', () => {
  const WIDE = ['Date,LOW,ZZQ,SPY', '2024-05-01,,100,50', '2024-05-02,7,110,51'];
  const sheet = (...tickers) => [
    ['Date', ...tickers],
    [new Date('2024-05-01'), 100, 50],
    [new Date('2024-05-02'), 110, 51],
  ];

  // biome-ignore format: a line for each file
  test.each([
    ['closes.csv', WIDE],
    ['AAPL.csv', WIDE],
    ['unnamed.csv', [',ZZQ,SPY,BTC-USD', '2024-05-01,100,50,1', '2024-05-02,110,51,2']],
    ['european.csv', ['Kurse', '', 'DATE;ZZQ;SPY', '01.05.2024;1.000;50', '02.05.2024;1.100;51,0', '13.05.2024;1;1']],
    ['joined.csv', ['Date,ZZQ', '2024-05-01,100', '2024-05-02,110', 'Date,SPY', '2024-05-01,50', '2024-05-02,51']],
    ['sheets.xlsx', workbook({ first: sheet('ZZR', 'ZZS'), second: sheet('ZZQ', 'SPY') })],
  ])('is read as closes: %s', async (name, content) => {
    const { at, problems, notices } = await load({ [name]: await content });
    expect(problems).toEqual([]);
    expect(at()).toMatchObject({ reaction: { value: near(0.1), benchmark: near(0.02) }, tradable: { value: null } });
    expect(notices[0]).toContain('their closes are used as they are');
  });

  test('is not read from returns, from fields in capitals, from a title, or from a row that has slipped', async () => {
    const returns = ['Date,ZZQ,SPY', '2024-05-01,0.01,0.02', '2024-05-02,0.02,-0.01'];
    await expect(load({ 'a.csv': returns })).rejects.toThrow('so they are not closes');
    await expect(load({ 'a.csv': ['DATE,OPEN,HIGH,LOW', '2024-05-01,1,2,1'] })).rejects.toThrow(
      'no column "close"',
    );
    await expect(load({ 'a.csv': ['date,zzq,spy', '2024-05-01,1,2'] })).rejects.toThrow('in capitals');
    const titled = await load({ 'ZZQ.csv': [',ZZQ,', ...WEEK] });
    expect(titled.at().reaction.value).toEqual(near(0.1));
    const slipped = await load({ 'a.csv': WIDE.with(2, '2024-05-02,1,250.00,110,51') });
    expect(slipped.at().reaction.value).toBeNull();
    expect(slipped.problems).toEqual(['a.csv:3: the header has 4 cells and this row has 5']);
  });
});

test("weekly and monthly prices are refused, since their returns would pass for a day's", async () => {
  const file = (days) => ({
    'ZZQ.csv': ['date,open,close,ret', ...days.map((day) => `2024-${day},100,110,0.1`)],
  });
  const monthly = ['01-01', '02-01', '03-01', '04-01', '05-01', '05-02'];
  await expect(load(file(monthly))).rejects.toThrow('ZZQ has monthly prices');
  await expect(load(file(['03-28', '04-05', '04-12', '04-19', '04-26']))).rejects.toThrow('weekly prices');
  const chosenDays = await load(file(['02-01', '02-20', '05-02', '08-01', '10-31']));
  expect(chosenDays.at().reaction.value).toBe(0.1);
});

test('what a file leaves open is told with the flag that settles it', async () => {
  const unnamed = { 'prices.csv': ['when;final', '2024-05-01;1,000', '2024-05-02;1,100'] };
  const flags = { priceColumn: ['date=when', 'close=final'], ticker: 'ZZQ', decimal: 'comma' };
  const without = (flag) => load(unnamed, { ...flags, [flag]: undefined });
  await expect(without('priceColumn')).rejects.toThrow('--price-column date=HEADER');
  await expect(without('ticker')).rejects.toThrow('--ticker');
  await expect(without('decimal')).rejects.toThrow('can be 1000 or 1; say which with --decimal');
  expect((await load(unnamed, flags)).at().reaction.value).toEqual(near(0.1));
});

test('a missing or bad price leaves the return unknown, and never stretches its window', async () => {
  for (const [rows, problem] of [
    [[], undefined],
    [['2024-05-02,,'], undefined],
    [['2024-05-02,0,0'], undefined],
    [['2024-05-02,1,#DIV/0!'], 'ZZQ.csv:4: close "#DIV/0!" is not a number'],
    [['2024-05-02,1,-5'], 'ZZQ.csv:4: close "-5" is a negative price'],
    [['2024-05-02,1,2', '2024-05-02,1,3'], expect.stringMatching(/^ZZQ.csv:5: .*line 4, so neither is used/)],
  ]) {
    const { at, problems } = await load({ 'ZZQ.csv': [...WEEK.toSpliced(2, 1), ...rows] });
    const unknown = { value: null, reason: 'missing_price' };
    expect(at()).toMatchObject({ reaction: unknown, following: unknown, tradable: unknown });
    expect(problems[0]).toEqual(problem);
  }
});

test('the benchmark is SPY unless another is named, and a share class may be spelt any way', async () => {
  const flat = ['date,close', '2024-05-01,100', '2024-05-02,101'];
  const files = { 'ZZQ-B.csv': WEEK, 'SPY.csv': flat };
  const { at } = await load(files);
  expect(at(undefined, { ticker: 'ZZQ.B' }).reaction).toMatchObject({
    value: near(0.1),
    benchmark: near(0.01),
  });
  expect(at().reaction.reason).toBe('no_prices');
  expect((await load(files, { benchmark: 'zzq/b' })).at().reaction.benchmark).toEqual(near(0.1));
  await expect(load(files, { benchmark: 'QQQ' })).rejects.toThrow('The prices hold no QQQ');
});

test("a disclosure's own return stands in for prices", async () => {
  const { at } = await load({ 'ZZQ.csv': WEEK });
  const own = { date: '2024-05-06', value: -0.03 };
  expect(at(undefined, { ownReturn: own })).toMatchObject({ reaction: own, following: own, tradable: own });
});

describe('a close of 400, then 102 after a 4-for-1 split', () => {
  const file = (header, before, after) => [`date,${header}`, `2024-05-01,${before}`, `2024-05-02,${after}`];

  test.each([
    ['close,adj_close', '400,100', '102,102'],
    ['close,split', '400,', '102,4'],
    ['close,split', '400,1', '102,0.25'],
    ['close,split ratio', '400,', '102,4:1'],
    ['close,split,dividend', '400,1,0', '101,4,1'],
    ['Close,Stock Splits', '100,0', '102,4'],
    ['close,adjClose,splitFactor', '400,100,1', '102,102,4'],
    ['close,adjClose,splitFactor', '400,400,1', '102,102,4'],
  ])('is +2%% given %s of %s and %s', async (...columns) => {
    expect((await load({ 'ZZQ.csv': file(...columns) })).at().reaction.value).toEqual(near(0.02));
  });

  test('is held out and counted given only closes', async () => {
    const { at, notices } = await load({ 'ZZQ.csv': file('open,close', '399,400', '100,102') });
    expect(at()).toMatchObject({
      reaction: { value: null, reason: 'suspected_split' },
      tradable: { value: near(0.02) },
    });
    expect(notices.join()).toContain('suspected splits for ZZQ on 2024-05-02');
  });

  test('is a crash if adjusted closes say so', async () => {
    const { at } = await load({ 'ZZQ.csv': file('adj_close', '400', '102') });
    expect(at().reaction.value).toEqual(near(-0.745));
  });

  test('never takes its closes from two downloads', async () => {
    const first = ['date,adj_close', '2024-04-30,320', '2024-05-01,400'];
    const apart = await load({ 'a/ZZQ.csv': first, 'b/ZZQ.csv': ['date,adj_close', '2024-05-02,102'] });
    expect(apart.at().reaction).toMatchObject({ value: null, reason: 'missing_price' });
    const restated = await load({ 'a/ZZQ.csv': first, 'b/ZZQ.csv': file('adj_close', '100', '102') });
    expect(restated.at().reaction.value).toEqual(near(0.02));
    expect(restated.at('05-01T07:00').reaction.value).toEqual(near(0.25));
  });

  test('takes the better of two files, and neither of two that are as good and disagree', async () => {
    const adjusted = file('adj_close', '100', '102');
    const better = await load({ 'a/ZZQ.csv': adjusted, 'b/ZZQ.csv': file('close', '100', '101') });
    expect(better.at().reaction.value).toEqual(near(0.02));
    const rivals = await load({ 'a/ZZQ.csv': adjusted, 'b/ZZQ.csv': file('adj_close', '100', '109') });
    expect([rivals.at().reaction.value, rivals.problems.length]).toEqual([null, 1]);
  });
});

describe('CRSP', () => {
  const CRSP = {
    'crsp.csv': [
      'PERMNO,date,TICKER,PRC,OPENPRC,RET',
      '10001,20240501,ZZQ,400,399,C',
      '10001,20240502,ZZQ,-102,100,0.021',
      '10001,20240503,ZZQ,,,B',
      '10001,20240506,ZZQ,105,104,0.029',
      '10001,20240507,ZZN,105,104,-99.0',
      '10002,20240508,ZZQ,50,40,0.3',
    ],
  };

  test('gives RET, reads a negative price as a price, and a code as unknown', async () => {
    const { at, problems } = await load(CRSP);
    expect(problems).toEqual([]);
    expect(at()).toMatchObject({ reaction: { value: 0.021 }, tradable: { value: near(0.02) } });
    const others = ['05-01', '05-03', '05-06', '05-07'].map((day) => at(`${day}T07:00`).reaction.value);
    expect(others).toEqual([null, null, null, null]);
  });

  test('a file whose returns are in percent is not used at all', async () => {
    const inPercent = ['PERMNO,date,TICKER,RET', '7,20240502,ZZP,2.1', '7,20240503,ZZP,-3.4'];
    const { at, problems } = await load({ ...CRSP, 'percent.csv': inPercent });
    expect(problems).toEqual([
      expect.stringMatching(/^percent.csv:3: RET "-3.4" is below -1.*none of this file/),
    ]);
    expect(at(undefined, { ticker: 'ZZP' }).reaction.value).toBeNull();
  });

  test('joins on PERMNO where both files have it, and else on who held the ticker that day', async () => {
    const { at } = await load(CRSP);
    expect(at(undefined, { ticker: 'WRONG', permno: 10001 }).reaction.value).toBe(0.021);
    expect(at('05-08T07:00', { permno: 10001 }).reaction.value).toBeNull();
    expect(at('05-08T07:00').reaction.value).toBe(0.3);
  });
});

test('a garbled ticker in a header of two rows is named, and the other tickers load', async () => {
  const rows = [',Close,Close', 'Dates,ZZQ,#NAME?', '2024-05-01,100,7', '2024-05-02,110,8'];
  const { at, problems } = await load({ 'a.csv': rows });
  expect(at('05-02T07:00').reaction.value).toEqual(near(0.1));
  expect(problems[0]).toContain('ticker "#NAME?" is not a ticker');
});

test('a date column may be called Dates', async () => {
  const { at } = await load({ 'ZZQ.csv': ['Dates,PX_LAST', '2024-05-01,100', '2024-05-02,110'] });
  expect(at('05-02T07:00').reaction.value).toEqual(near(0.1));
});
