import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { gatherRows } from '../../../apps/operations/results/gather-rows.ts';
import { csvChunks } from '../../../apps/operations/results/write-results.ts';
import { steerNamed } from '../../../apps/operations/runs/steer.ts';
import { openScheduler } from '../../../apps/scheduler/open-scheduler.ts';
import { poller } from '../../../apps/scheduler/poll.ts';
import { runDueRounds } from '../../../apps/scheduler/rounds.ts';
import { publishSignals } from '../../../apps/scheduler/signals.ts';
import { deliverDue } from '../../../apps/scheduler/webhook.ts';
import { measureRecord } from '../../../apps/server/monitoring.ts';
import { backtestOf } from '../../../core/evaluation/backtest.ts';
import { DEFAULT_SETTINGS } from '../../../core/evaluation/settings.ts';
import { inFileOrder, POSITION_COLUMNS } from '../../../core/report/position-columns.ts';
import { listOpenRounds } from '../../../db/live/rounds.ts';
import { rollBackPromotion } from '../../../db/results/aggregators.ts';
import { listRuns } from '../../../db/runs/runs.ts';
import { addDays } from '../../../workers/clients/edgar/business-days.ts';
import { parseCsv } from '../../support/desk.ts';
import { filing, until } from '../../support/installation.ts';
import { FEED_PATH } from '../../support/latest-filings.ts';
import { liveDesk, newYork, promoteUnserved, setClock } from '../../support/live-desk.ts';
import { completion } from '../../support/model-server.ts';
import { startReceiver } from '../../support/webhook-receiver.ts';

const serial = ({ id }) => Number(id.slice(-6));
const stamp = (time) => time.replace(/\D/g, '').padEnd(14, '0');

/** Every agent gives the label that the filing names. `time` is like `07T16:05`, in May 2024. */
const filed = (cik, number, time, label, more) =>
  filing(cik, number, stamp(`2024-05-${time}`), { text: `Release ${number} sounds ${label}.`, ...more });

async function pollingDesk(at, args) {
  const receiver = await startReceiver();
  const habit = ({ prompt }) => {
    const label = /sounds (\w+)/.exec(prompt)?.[1];
    return label && completion({ label });
  };
  const flags = [...args, '--poll', '10', '--price-provider', 'none', ...receiver.args];
  const live = await liveDesk({ at: `2024-05-${at}`, args: flags, server: { habit } });
  const send = async (desk = live.desk) => {
    await publishSignals(desk, true);
    await deliverDue(desk.session, desk.webhook);
  };
  /** Until no round has work left. */
  const settle = (desk) =>
    until(async () => {
      await send(desk);
      return (await listOpenRounds(live.db, {})).length === 0;
    });
  const posted = (field) => receiver.calls.flatMap((call) => call[field]);
  const positions = (day) => live.csv('signals', 'positions', `2024-05-${day}.csv`);
  return { live, receiver, send, settle, posted, positions, poll: poller(live.desk, 10) };
}

test("a week with a restart, an outage and late filings signals each once, and holds the backtest's positions", async () => {
  const { live, receiver, settle, posted, positions, ...first } = await pollingDesk('06T03:00', [
    '--tickers',
    'AAA,BBB,CCC',
    '--items',
    '2.02',
  ]);
  let [desk, poll] = [live.desk, first.poll];
  async function wake(time, ...appearing) {
    setClock(`2024-05-${time}`);
    live.edgar.indexedThrough = addDays(`2024-05-${time.slice(0, 2)}`, -1);
    live.edgar.filings.push(...appearing);
    await poll();
    await runDueRounds(desk);
    await settle(desk);
  }
  // Other firms' filings, which push the previous evening off the first page.
  const crowd = Array.from({ length: 120 }, (_, at) => filed(100 + at, 900, '08T06:00', 'neutral'));

  await wake('06T16:06', filed(1, 1, '06T16:05', 'positive'), filed(2, 2, '06T16:05', 'neutral'));
  const probes = live.server.probes.length;
  await wake('07T03:30', filed(3, 3, '06T17:00', 'negative', { inFeed: false }));
  // However busy the machine is, these are signalled before the open.
  const holding = setInterval(() => setClock('2024-05-07T09:29:56'), 1000);
  onTestFinished(() => clearInterval(holding));
  await wake('07T09:29:56', filed(3, 4, '07T09:29:55', 'positive'), filed(1, 5, '07T09:00', 'negative'));
  clearInterval(holding);
  await wake('07T16:31', filed(1, 6, '07T16:30', 'negative', { filers: [9, 1] }));
  await wake('08T06:20', ...crowd, filed(9, 901, '08T06:19', 'neutral'));
  await wake('08T08:45', filed(2, 7, '07T17:45', 'positive'));

  live.edgar.behave = ({ path }) => (path === FEED_PATH ? { status: 503 } : undefined);
  await wake('08T16:11', filed(3, 8, '08T16:10', 'positive'));
  await wake('08T16:12');
  expect(live.summary('poll-2024-05-09')).toMatchObject({ status: 'feed_failed', found: 0 });
  expect(live.rows('poll-2024-05-09')).toBeNull();
  live.edgar.behave = undefined;
  await wake('08T17:00');

  const restarted = await live.open();
  desk = await openScheduler(restarted.session, restarted.flags);
  poll = poller(desk, 10);
  await wake('10T07:00', filed(1, 9, '09T12:00', 'positive'), filed(1, 10, '09T16:00', 'positive'));
  await wake('11T03:30');

  const rounds = await live.rounds();
  const story = rounds
    .map(({ name }) => [name, ...live.rows(name).map(serial)])
    .filter(({ length }) => length > 1);
  expect(story).toEqual([
    ['poll-2024-05-07', 1, 2, 5, 4],
    ['nightly-2024-05-06', 3],
    ['poll-2024-05-08', 6, 7],
    ['poll-2024-05-09', 8],
    ['poll-2024-05-10', 9, 10],
  ]);
  expect(
    posted('rows')
      .map(serial)
      .sort((a, b) => a - b),
  ).toEqual([1, 2, 3, 4, 5, 6, 7, 8, 9, 10]);
  expect([live.server.callCount, live.downloads().length]).toEqual([30, 10]);
  expect(live.server.probes).toHaveLength(probes);
  expect(rounds.filter(({ status }) => !['complete', 'nothing_filed'].includes(status))).toEqual([]);
  expect(receiver.calls.filter(({ status }) => status === 'feed_failed')).toHaveLength(1);
  expect(rounds.filter(({ tries }) => tries > 1)).toMatchObject([{ name: 'poll-2024-05-09', tries: 2 }]);
  expect(['06', '07'].map((day) => live.summary(`nightly-2024-05-${day}`).missed)).toEqual([1, 0]);

  const held = ['07', '08', '09', '10'].flatMap(positions);
  expect(
    held.map(({ date, ticker, position, reason }) => `${date.slice(8)} ${ticker} ${reason || position}`),
  ).toEqual([
    '07 AAA disagreement',
    '07 BBB all_neutral',
    '07 CCC short',
    '08 AAA short',
    '08 BBB long',
    '09 CCC long',
    '10 AAA long',
  ]);
  const { scored } = await gatherRows(live.db, await listRuns(live.db, null), { target: 'tradable' });
  const test = scored
    .map((row, position) => ({ ...row, position, return: 0.01 }))
    .sort((a, b) => a.releasedAt - b.releasedAt);
  const settings = { ...DEFAULT_SETTINGS, ...desk.rules };
  const backtest = backtestOf(scored, { fit: { chosen: null }, split: { test } }, settings).positions;
  expect(held).toMatchObject(parseCsv([...csvChunks(POSITION_COLUMNS, inFileOrder(backtest))].join('')));
  const latest = new Map(posted('positions').map((each) => [each.date + each.ticker, each.position]));
  expect(held.map(({ date, ticker }) => latest.get(date + ticker))).toEqual(
    held.map(({ position }) => position),
  );
});

test('quiet polls leave nothing, a slow filing holds back no other, and a position is fixed at the open', async () => {
  const { live, receiver, send, settle, posted, positions, poll } = await pollingDesk('07T09:00', [
    '--all-filers',
    '--items',
    '2.02',
  ]);
  live.edgar.filings.push(
    filed(1, 8, '07T08:00', 'positive', { items: ['5.02'] }),
    filed(1, 9, '07T08:00', 'positive', { form: '8-K12B' }),
  );
  for (let times = 0; times < 3; times++) await poll().then(send);
  const files = readdirSync(join(live.folder, 'signals'));
  expect([await live.rounds(), files, receiver.calls, live.downloads()]).toEqual([[], [], [], []]);

  // The archive lacks the second filing for now, and the model sits on the third.
  let answer = null;
  const slow = new Promise((resolve) => {
    answer = resolve;
  });
  live.server.behave = ({ prompt }) => (prompt.includes('Release 3') ? slow : undefined);
  live.edgar.behave = ({ path }) => (path.endsWith('2.txt') ? { status: 404 } : undefined);
  live.edgar.filings.push(filed(1, 3, '07T08:59', 'negative'), filed(2, 2, '07T08:59', 'negative'));
  await Promise.all([poll(), poller(live.desk, 10)()]);
  setClock('2024-05-07T09:02');
  live.edgar.filings.push(filed(1, 1, '07T09:01', 'positive'));
  await poll();
  await until(() => send().then(() => posted('rows').length > 0));
  expect(live.rows('poll-2024-05-07')).toMatchObject([
    {
      released_at: '2024-05-07T09:01:00-04:00',
      seen_at: expect.stringContaining('T09:02:0'),
      signalled_at: expect.stringContaining('T09:02:'),
      sample: 'live',
      round_status: 'incomplete',
    },
  ]);
  expect(live.logs.filter(({ round }) => round).at(-1)).toMatchObject({ level: 30, scored: 1 });
  const before = positions('07');
  expect(before).toMatchObject([{ ticker: 'AAA', position: 'long', cut_off: '2024-05-07T09:29:50-04:00' }]);

  setClock('2024-05-07T09:31');
  live.edgar.behave = undefined;
  await live.database.query(`update tribunal.tasks set not_before = now() where stage = 'ingest'`);
  answer();
  await settle();
  expect(posted('rows').map(serial).sort()).toEqual([1, 2, 3]);
  expect(positions('07')).toMatchObject([
    ...before,
    { ticker: 'BBB', position: 'no_trade', reason: 'too_late' },
  ]);

  const figures = await (await measureRecord(live.desk.session.pipeline)).getMetricsAsJSON();
  const figure = (name) => figures.find((each) => each.name === `tribunal_${name}`).values[0].value;
  expect(figure('feed_age_seconds') / 60).toBeCloseTo(29, 0);
  expect(figure('feed_newest_filing_age_seconds') / 60).toBeCloseTo(30, 0);
  expect(figure('last_good_round_timestamp_seconds') - newYork('2024-05-07T09:02') / 1000).toBeCloseTo(0, -1);
});

test('a filing under a model that no worker serves is scored once that is rolled back and cancelled', async () => {
  const { live, send, posted, poll } = await pollingDesk('07T16:06', ['--tickers', 'AAA']);
  await promoteUnserved(live);
  live.edgar.filings.push(filed(1, 1, '07T16:05', 'positive'));
  await poll();
  await until(() => send().then(async () => (await live.rounds())[0].status === 'incomplete'));
  await steerNamed(live.db, ['poll-2024-05-08'], 'cancel');
  await poll();
  expect(await live.rounds()).toHaveLength(1);

  await rollBackPromotion(live.db);
  await poll();
  await until(() => send().then(() => posted('rows').length > 0));
  expect(live.rows('poll-2024-05-08-2').map(serial)).toEqual([1]);
});
