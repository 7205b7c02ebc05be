import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openScheduler } from '../../../apps/scheduler/open-scheduler.ts';
import { runDueRounds } from '../../../apps/scheduler/rounds.ts';
import { beginRound, loadCursor } from '../../../db/live/rounds.ts';
import { errorPage } from '../../support/edgar-server.ts';
import { filing, until } from '../../support/installation.ts';
import { liveDesk, newYork, setClock } from '../../support/live-desk.ts';
import { barsFrom } from '../../support/price-server.ts';

const serials = (rows) => rows.map(({ id }) => Number(id.slice(-6)));

test('a Monday filing that appears on Tuesday, when the scheduler is down, is scored once on Wednesday and marked late', async () => {
  const live = await liveDesk({ at: '2024-05-06T03:00', edgar: { indexedThrough: '2024-05-03' } });
  await live.wakeAt('2024-05-06T08:45');
  live.edgar.indexedThrough = '2024-05-06';
  await live.wakeAt('2024-05-07T03:30');
  expect(live.summary('nightly-2024-05-06').status).toBe('nothing_filed');

  live.edgar.filings.push(filing(1, 1, '20240506162000', { indexedOn: '2024-05-07' }));
  live.edgar.indexedThrough = '2024-05-07';
  await live.wakeAt('2024-05-08T03:30');
  await live.wakeAt('2024-05-08T08:45');

  expect(live.rows('nightly-2024-05-07')).toEqual([
    expect.objectContaining({
      id: '0000000001-24-000001',
      ticker: 'AAA',
      released_at: '2024-05-06T16:20:00-04:00',
      first_tradable_at: '2024-05-07T09:30:00-04:00',
      late: '1',
      sample: 'later',
      method: 'confidence_vote',
      probability: '',
      target: 'tradable',
      link: 'https://www.sec.gov/Archives/edgar/data/1/000000000124000001/0000000001-24-000001-index.htm',
      risk_rationale: expect.stringMatching(/^Reason/),
      round_status: 'complete',
    }),
  ]);
  expect(live.rows('pre-open-2024-05-08')).toEqual([]);
  expect([live.server.callCount, live.downloads().length]).toEqual([3, 1]);
});

test('a week with a change of daylight time, a missed night and a holiday scores each filing once', async () => {
  // Clocks went back on Sunday the 7th. On Thursday the 11th EDGAR was closed and the exchange was open.
  const bars = barsFrom('2021-11-01', Array(12).fill(101)).map((bar) => ({ ...bar, open: 100 }));
  const live = await liveDesk({
    at: '2021-11-05T03:00',
    prices: { bars: { AAA: bars, BBB: bars, SPY: bars } },
  });
  const filings = [
    filing(1, 1, '20211104161000'),
    filing(2, 2, '20211105070000'),
    filing(1, 3, '20211105180000'),
    filing(2, 4, '20211108085500'),
    filing(1, 5, '20211108163000'),
    filing(3, 6, '20211108163000'),
    filing(2, 7, '20211109170000'),
    filing(1, 8, '20211110190000'),
    filing(2, 9, '20211110120000'),
    filing(2, 10, '20211112060500'),
  ];
  const down = ['2021-11-09T03:30', '2021-11-09T08:45'];
  for (let day = 5; day <= 13; day++) {
    const date = (offset) => `2021-11-${String(day + offset).padStart(2, '0')}`;
    for (const time of [`${date(0)}T03:30`, `${date(0)}T08:45`].filter((each) => !down.includes(each))) {
      live.edgar.filings = filings.filter(({ acceptedAt }) => acceptedAt < time.replace(/\D/g, ''));
      live.edgar.indexedThrough = date(-1);
      await live.wakeAt(time);
    }
  }

  const rounds = await live.rounds();
  const story = rounds.map(({ name, status }) => [
    name,
    status,
    ...live.rows(name).map((row) => `${serials([row])} ${row.sample}${row.late === '1' ? ' late' : ''}`),
  ]);
  expect(story).toEqual([
    ['nightly-2021-11-04', 'complete', '1 live'],
    ['pre-open-2021-11-05', 'complete', '2 live'],
    ['nightly-2021-11-05', 'nothing_filed'],
    ['pre-open-2021-11-08', 'complete', '3 live'],
    ['nightly-2021-11-09', 'complete', '5 later late', '4 later late', '7 live'],
    ['pre-open-2021-11-10', 'nothing_filed'],
    ['nightly-2021-11-10', 'complete', '9 live'],
    ['pre-open-2021-11-11', 'complete', '8 live'],
    ['pre-open-2021-11-12', 'complete', '10 live'],
    ['nightly-2021-11-12', 'nothing_filed'],
  ]);
  expect(live.rows('pre-open-2021-11-08')[0]).toMatchObject({
    released_at: '2021-11-05T18:00:00-04:00',
    first_tradable_at: '2021-11-08T09:30:00-05:00',
  });
  expect([live.server.callCount, live.downloads().length]).toEqual([27, 9]);

  const labelled = `select count(*)::int from tribunal.members where outcomes #>> '{tradable,value}' is not null`;
  await until(async () => (await live.database.query(labelled))[0].count === 9);
});

test("a live prediction has no return on its day, and the next night's round settles it", async () => {
  const bar = (date, close) => ({ date, open: 100, close, adjClose: close });
  const live = await liveDesk({
    at: '2024-05-07T03:30',
    edgar: { filings: [filing(1, 1, '20240506162000')] },
    prices: { bars: { AAA: [bar('2024-05-06', 100)] } },
  });
  const { query } = live.database;
  const stored = async () =>
    (await query(`select (outcomes #>> '{tradable,value}')::float8 as value from tribunal.members`))[0].value;
  await live.wakeAt('2024-05-07T03:30');
  await until(async () => (await query('select from tribunal.tasks')).length === 0);
  const predictions = await query('select * from tribunal.predictions');
  expect([predictions, await stored()]).toMatchObject([[{ sample: 'live' }], null]);

  live.prices.bars.AAA.push(bar('2024-05-07', 104));
  await live.wakeAt('2024-05-08T03:30');
  expect(await until(stored)).toBeCloseTo(0.04);
  expect([await query('select * from tribunal.predictions'), live.server.callCount]).toEqual([
    predictions,
    3,
  ]);
});

test('a failed feed is told from a quiet day, is retried, and does not move the cursor', async () => {
  const live = await liveDesk({ at: '2024-05-07T03:00', edgar: { indexedThrough: '2024-05-06' } });
  await live.wakeAt('2024-05-07T03:30');
  expect(live.rows('nightly-2024-05-06')).toEqual([]);

  live.edgar.filings.push(filing(1, 1, '20240507162000'));
  await live.wakeAt('2024-05-08T03:30');
  expect(live.rows('nightly-2024-05-07')).toBeNull();
  expect(live.summary('nightly-2024-05-07')).toMatchObject({
    status: 'feed_failed',
    cause: expect.stringContaining('is not published'),
  });
  expect((await loadCursor(live.db)).indexed).toBe('2024-05-06');
  expect(live.logs.map(({ msg }) => msg)).toEqual(
    expect.arrayContaining([
      'nightly-2024-05-06: nothing new was filed',
      'nightly-2024-05-07: the feed failed, with 0 disclosures scored',
    ]),
  );

  live.edgar.indexedThrough = '2024-05-07';
  await live.wakeAt('2024-05-08T03:30:30');
  expect((await live.rounds()).at(-1)).toMatchObject({ status: 'feed_failed', tries: 1 });
  await live.wakeAt('2024-05-08T03:32');
  expect(live.rows('nightly-2024-05-07')).toMatchObject([{ sample: 'live', late: '0' }]);
  expect((await live.rounds()).map(({ tries }) => tries)).toEqual([1, 2]);
});

test("one firm's failed page holds up no other's signal, and the retry signals only what was missed", async () => {
  const filings = [filing(1, 1, '20240507070000'), filing(2, 2, '20240507070000')];
  const live = await liveDesk({ at: '2024-05-07T08:00', edgar: { filings, indexedThrough: '2024-05-06' } });
  live.edgar.behave = ({ path }) => (path.endsWith('2.json') ? errorPage('Oops', 200) : undefined);
  await live.wakeAt('2024-05-07T08:45');
  live.edgar.behave = undefined;
  await live.wakeAt('2024-05-07T09:40');

  expect(live.rows('pre-open-2024-05-07')).toMatchObject([
    { ticker: 'AAA', late: '0', round_status: 'feed_failed' },
  ]);
  expect(live.summary('pre-open-2024-05-07').cause).toContain('BBB (CIK 2)');
  expect(live.rows('pre-open-2024-05-07-2')).toMatchObject([
    { ticker: 'BBB', late: '1', round_status: 'complete' },
  ]);
});

test('the night keeps to the members and items of the universe, whoever they filed with', async () => {
  const at = '20240506162000';
  const filings = [
    filing(9, 1, at, { filers: [9, 1] }),
    filing(2, 2, at),
    filing(3, 3, at),
    filing(3, 4, at, { items: ['8.01'] }),
    filing(9, 5, at),
  ];
  const live = await liveDesk({ at: '2024-05-07T03:00', edgar: { filings }, args: ['--all-filers'] });
  const universe = join(live.folder, 'universe.csv');
  writeFileSync(universe, 'ticker,from,to\nAAA,,\nBBB,2020-01-01,2024-05-03\nCCC,2024-05-06,\nGONE,,\n');
  const { session, settings } = live.desk;
  const desk = await openScheduler(session, { ...settings, allFilers: false, universe, items: ['2.02'] });
  await live.wakeAt('2024-05-07T03:30', desk);

  const rows = live.rows('nightly-2024-05-06');
  expect(rows.map(({ ticker }) => ticker)).toEqual(['CCC', 'AAA']);
  expect(serials(rows)).toEqual([3, 1]);
  expect(live.summary('nightly-2024-05-06')).toMatchObject({
    status: 'complete',
    found: 3,
    notices: [expect.stringContaining('lists no GONE')],
    unscored: [{ state: 'excluded', reason: 'has none of the items 2.02' }],
  });
  expect(live.edgar.requests.filter(({ path }) => path.includes('submissions'))).toEqual([]);
});

test('a round that a dead scheduler left is run again, and a filing not yet served is fetched by the next', async () => {
  const live = await liveDesk({
    at: '2024-05-07T03:30',
    edgar: { filings: [filing(1, 1, '20240506162000')] },
  });
  const day = '2024-05-06';
  const plan = {
    kind: 'nightly',
    dueAt: new Date(newYork('2024-05-07T03:30')),
    since: day,
    through: day,
    tries: 1,
  };
  await beginRound(live.db, `nightly-${day}`, plan);
  live.edgar.behave = ({ path }) => (path.endsWith('.txt') ? { status: 404 } : undefined);
  await live.wakeAt('2024-05-07T03:35');
  expect(await live.rounds()).toMatchObject([
    { tries: 2, status: 'incomplete', cause: expect.stringContaining('ingest failed') },
  ]);

  live.edgar.behave = undefined;
  setClock('2024-05-07T08:45');
  await runDueRounds(live.desk);
  await until(async () => {
    await live.signalled();
    return live.summary(`nightly-${day}`).status === 'complete';
  });
  expect(live.rows(`nightly-${day}`)).toMatchObject([{ sample: 'live', round_status: 'complete' }]);
  expect(live.rows('pre-open-2024-05-07')).toEqual([]);
});
