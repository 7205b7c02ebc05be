import { expect, test } from 'vitest';
import { filing, installation, until } from '../support/installation.ts';
import { liveDesk } from '../support/live-desk.ts';
import { barsFrom } from '../support/price-server.ts';

const near = (value) => expect.closeTo(value, 9);
const week = (...closes) => barsFrom('2024-05-01', closes);
const MARKET = week(100, 101, 103.02);
const FIRMS = [
  { cik: 1, ticker: 'AAA' },
  { cik: 2, ticker: 'BBB' },
];
const FILINGS = FIRMS.map(({ cik }) => filing(cik, cik, '20240502070000'));
const BACKFILL = ['backfill', '--tickers', 'AAA,BBB', '--from', '2024-05-01', '--to', '2024-05-31'];

async function reactions(database) {
  await until(async () => (await database.query('select from tribunal.tasks')).length === 0);
  const rows = await database.query('select outcomes from tribunal.members order by ticker');
  return rows.map(({ outcomes: { reaction } }) => [reaction.value, reaction.benchmark]);
}

const withBenchmark = (benchmark) => [0.1, -0.1].map((value) => [near(value), benchmark]);

test.each([
  ['an unknown benchmark', 'retry', undefined, ['retry', 'may']],
  ['a missing day', 'the same command', MARKET.toSpliced(1, 1), [...BACKFILL, '--name', 'may']],
])("after %s, %s fills in the benchmark's return and moves no other", async (_, __, SPY, again) => {
  const { command, worker, prices, database } = await installation({
    edgar: { firms: FIRMS, filings: FILINGS },
    prices: { bars: { AAA: week(100, 110, 108), BBB: week(100, 90, 91), SPY } },
  });
  await worker();
  await command(...BACKFILL, '--name', 'may', '--wait');
  expect(await reactions(database)).toEqual(withBenchmark(null));

  prices.bars = { AAA: week(100, 150, 108), SPY: MARKET };
  await command(...again);
  expect(await reactions(database)).toEqual(withBenchmark(near(0.01)));
  expect(prices.requests.map(({ ticker }) => ticker).sort()).toEqual(['AAA', 'BBB', 'SPY', 'SPY']);
  expect((await command('retry', 'may')).stdout).not.toContain('missing prices');
});

test("a later round fills in the benchmark's return, and keeps the days that it had", async () => {
  const live = await liveDesk({
    at: '2024-05-03T03:30',
    args: ['--tickers', 'AAA,BBB'],
    edgar: { filings: FILINGS },
    prices: { bars: { AAA: week(100, 110, 108), BBB: week(100, 90, 91) } },
  });
  await live.wakeAt('2024-05-03T03:30');
  await reactions(live.database);
  await live.wakeAt('2024-05-04T03:30');
  expect(await reactions(live.database)).toEqual(withBenchmark(null));

  live.prices.bars.SPY = MARKET.slice(0, 2);
  await live.wakeAt('2024-05-07T03:30');
  expect(await reactions(live.database)).toEqual(withBenchmark(near(0.01)));

  live.prices.bars.SPY = week(50, 101, 103.02);
  await live.wakeAt('2024-05-08T03:30');
  expect(await reactions(live.database)).toEqual(withBenchmark(near(0.01)));
  const [{ outcomes }] = await live.database.query('select outcomes from tribunal.members limit 1');
  expect(outcomes.following.benchmark).toEqual(near(0.02));
});
