import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { promote } from '../../apps/operations/models/promotion.ts';
import { reviewLiveRecord } from '../../apps/operations/results/review.ts';
import { createApp } from '../../apps/server/serve.ts';
import { reviewTables } from '../../core/report/review-tables.ts';
import { labelShiftsOf } from '../../core/trading/label-shifts.ts';
import { storeAggregator } from '../../db/results/aggregators.ts';
import { storePredictions } from '../../db/results/predictions.ts';
import { findRun } from '../../db/runs/runs.ts';
import { filing, until } from '../support/installation.ts';
import { liveDesk } from '../support/live-desk.ts';
import { completion } from '../support/model-server.ts';

test('the review gives by month what was signalled, and what came of it', async () => {
  const bar = (date, close) => ({ date, open: 100, close, adjClose: close });
  const live = await liveDesk({
    at: '2024-05-31T03:30',
    args: ['--tickers', 'AAA,BBB,CCC'],
    edgar: { filings: [filing(1, 1, '20240530163000'), filing(2, 2, '20240530070000')] },
    prices: {
      bars: { AAA: [bar('2024-05-30', 100), bar('2024-05-31', 104)], BBB: [bar('2024-06-03', 110)] },
    },
  });
  const says = (label) => Object.assign(live.server, { habit: () => completion({ label }) });
  expect((await reviewLiveRecord(live.db)).months).toEqual([]);
  says('positive');
  await live.wakeAt('2024-05-31T03:30');

  // From June on, a version that always says down, and whose one training row was positive.
  const { setup } = await findRun(live.db, 'nightly-2024-05-30');
  const model = { c: 1, intercept: -1, terms: [] };
  await storeAggregator(live.db, { key: 'down', runs: [], setup, target: 'tradable', model, record: {} });
  await storePredictions(live.db, [{ disclosure: 1, setup, aggregator: 1, sample: 'train', up: false }]);
  await promote(live.db, 1);
  says('negative');
  live.edgar.filings.push(filing(2, 3, '20240531170000'), filing(3, 4, '20240531170000'));
  await live.wakeAt('2024-06-01T03:30');
  await live.wakeAt('2024-06-04T03:30');
  await until(async () => (await reviewLiveRecord(live.db)).total.returns.positions === 2);

  const review = await reviewLiveRecord(live.db, 25);
  const [may, june] = review.months;
  expect(may).toMatchObject({
    month: '2024-05',
    returns: { positions: 1, unsettled: 0, net: { total_return: expect.closeTo(0.0175, 10) } },
    accuracy: [{ target: 'tradable', predictions: 1, n: 1, accuracy: 1, interval: null }],
    delay: { accepted_to_seen: { n: 2, median: expect.closeTo(11 * 3600, -2) }, seen_to_signalled: { n: 2 } },
    failures: { rounds: 1, feed_failed: 0, rows: 2, unscored: 0, late: 1 },
  });
  expect(june).toMatchObject({
    returns: { positions: 1, unsettled: 1, gross: { total_return: expect.closeTo(-0.05, 10) } },
    accuracy: [{ predictions: 2, n: 1, accuracy: 0 }],
    // EDGAR has no index for 3 June.
    failures: { rounds: 2, feed_failed: 1 },
  });
  expect([may.drift[0], june.drift[0]]).toMatchObject([
    { version: null, n: 2, shares: { positive: 1 }, training_shares: null },
    { version: 1, shares: { negative: 1 }, training_shares: { positive: 1 }, shift: 1, drifted: false },
  ]);
  expect(review.total.returns.net.total_return).toBeCloseTo(1.0175 * 0.9475 - 1, 10);
  expect(review.total.spending).toMatchObject({ calls: live.server.callCount, dollars: null });

  expect(JSON.parse((await live.command('review', '--json', '--cost-bps', '25')).stdout)).toEqual(review);
  const server = createApp(live.desk.session, null, {}).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close().closeAllConnections());
  await once(server, 'listening');
  const page = (query) => fetch(`http://127.0.0.1:${server.address().port}/review?${query}`);
  expect(reviewTables(review)[0].rows[0].slice(0, 5)).toEqual(['2024-05', '+1.75%', '+2.00%', '1', '0']);
  expect(await (await page('cost_bps=25')).text()).toContain('+1.75%');
  expect((await page('cost_bps=much')).status).toBe(400);
});

test.each([
  ['large and beyond chance', 60, 100, true],
  ['large, on few rows', 6, 10, false],
  ['beyond chance, and small', 4500, 10_000, false],
])('a shift that is %s', (_, neutral, n, drifted) => {
  const counts = (some, all) => [
    { version: 2, agent: 'risk', label: 'neutral', n: some },
    { version: 2, agent: 'risk', label: 'negative', n: all - some },
  ];
  const others = [{ version: 1, agent: 'risk', label: 'positive', n: 9000 }];
  expect(labelShiftsOf(counts(neutral, n), [...counts(4000, 10_000), ...others])).toMatchObject([
    { n, shift: expect.closeTo(neutral / n - 0.4, 10), drifted },
  ]);
});
