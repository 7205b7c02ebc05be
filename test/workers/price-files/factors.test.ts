import { describe, expect, test } from 'vitest';
import { load, near } from '../../support/price-files.ts';

const file = (header, ...days) => ({
  'ZZQ.csv': [`date,${header}`, ...days.map((day, at) => `2024-05-0${at + 1},${day}`)],
});

test.each([
  ['a 5-for-4 split', 'prccd,ajexdi,trfd', '100,1.25,1.1', '81.6,1,1.1'],
  ['a 1-for-10 split of a firm that pays nothing', 'prccd,ajexdi,trfd', '1,0.1,', '10.2,1,'],
  ['a dividend', 'prccd,ajexdi,trfd', '100,2,1.5', '100,2,1.53'],
  ['a dividend that is given twice', 'prccd,ajexdi,trfd,divd', '100,1,1.5,', '100,1,1.53,2'],
  ['a dividend factor that is missing on one day', 'prccd,ajexdi,trfd', '100,1,', '102,1,1.5'],
  ['a dividend without its factor', 'prccd,ajexdi,divd', '100,4,', '101,4,1'],
  [
    'a split under labels',
    'Price - Close - Daily,Adjustment Factor (Issue)-Cumulative by Ex-Date,Daily Total Return Factor',
    '100,1.25,1',
    '80,1,1.02',
  ],
  ['a split and a quote', 'PRC,CFACPR', '-100,2.5', '81.6,2'],
  ['a split and a dividend', 'PRC,CFACPR,DIVAMT', '100,2,', '50,1,1'],
  ['a spin-off', 'PRC,CFACPR,FACPR,DIVAMT', '100,1.275,,', '80,1,0.275,22'],
  ['added shares', 'PRC,FACPR', '100,', '81.6,0.25'],
  ['a reverse split', 'PRC,FACPR', '10,0', '51,-0.8'],
  ['a split', 'DlyClose,DlyCumFacPr', '100,1.25', '81.6,1'],
  ['a split', 'DlyPrc,DlyFacPrc,DlyOrdDivAmt', '100,1,0', '81.6,1.25,0'],
  ['a split', 'PRC,RETX', '100,0', '81.6,0.02'],
  ['a factor beside a return', 'PRC,CFACPR,RET', '100,1.25,0', '81.6,1,0.02'],
  ['a factor beside adjusted closes', 'close,adj_close,adj_factor', '100,80,0.8', '81.6,81.6,1'],
])('%s is +2%% in %s', async (_, ...columns) => {
  const { at, problems, notices } = await load(file(...columns));
  expect([at().reaction.value, problems, notices]).toEqual([near(0.02), [], []]);
});

test('a factor that stays the same shows that a crash is real, and one that is missing shows nothing', async () => {
  const reaction = async (...days) => (await load(file('prccd,ajexdi', ...days))).at().reaction;
  expect((await reaction('100,1', '50,1')).value).toEqual(near(-0.5));
  for (const factor of ['', '0']) expect((await reaction(`100,${factor}`, '81.6,1')).value).toBeNull();
  expect((await reaction('100,', '50,')).reason).toBe('suspected_split');
});

test("CRSP's row for each of a day's distributions leaves that day's return", async () => {
  const rows = ['date,PRC,RET,DIVAMT', '20240501,100,0,', '20240502,99,0.02,1', '20240502,99,0.02,2'];
  const { at, problems } = await load({ 'ZZQ.csv': rows });
  expect([at().reaction.value, problems]).toEqual([0.02, []]);
});

describe('a factor whose name does not say how it is applied', () => {
  test.each([
    ['divides', '4', '1', '1'],
    ['multiplies', '0.25', '1', '1'],
    ["is the day's own", '1', '0.25', ''],
  ])('is settled by the prices across a large split, if it %s', async (_, ...factors) => {
    const days = [400, 102, 102].map((close, at) => `${close},${factors[at]}`);
    const { at, problems } = await load(file('close,adj_factor', ...days));
    expect([at().reaction.value, at().following.value, problems]).toEqual([near(0.02), near(0), []]);
  });

  test.each([
    ['divisor', '1.25', '1'],
    ['multiplier', '0.8', '1'],
    ['split', '1', '1.25'],
  ])('holds out a small one, until the flag says that it is a %s', async (name, before, after) => {
    const files = file('close,adj_factor', `100,${before}`, `81.6,${after}`);
    const { at, problems } = await load(files);
    expect(at().reaction).toMatchObject({ value: null, reason: 'suspected_split' });
    expect(problems).toEqual([expect.stringContaining(`--price-column ${name}=adj_factor`)]);
    const told = await load(files, { priceColumn: [`${name}=adj_factor`] });
    expect([told.at().reaction.value, told.problems]).toEqual([near(0.02), []]);
  });
});
