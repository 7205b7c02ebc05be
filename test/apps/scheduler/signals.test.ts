import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { chooseLiveSetup } from '../../../apps/operations/models/live-setup.ts';
import { studySelection } from '../../../apps/operations/results/select-runs.ts';
import { fileRows, openFiles } from '../../../apps/operations/runs/file-rows.ts';
import { loadRequested, openRequested } from '../../../apps/operations/runs/open-run.ts';
import { statusOf } from '../../../apps/operations/runs/status.ts';
import { openScheduler } from '../../../apps/scheduler/open-scheduler.ts';
import { runDueRounds } from '../../../apps/scheduler/rounds.ts';
import { publishSignals } from '../../../apps/scheduler/signals.ts';
import { predictionColumns } from '../../../core/report/columns.ts';
import { promoteAggregator, storeAggregator } from '../../../db/results/aggregators.ts';
import { attendRun, findRun, listRuns } from '../../../db/runs/runs.ts';
import { releases } from '../../support/desk.ts';
import { filing, until } from '../../support/installation.ts';
import { liveDesk, setClock } from '../../support/live-desk.ts';
import { completion, failing } from '../../support/model-server.ts';
import { barsFrom } from '../../support/price-server.ts';

const NIGHT = 'nightly-2024-05-06';
const evening = (cik, serial, more) => filing(cik, serial, '20240506162000', more);

async function submitBackfill(
  { desk: { session, settings }, db, folder },
  rows,
  { attended = false, ...more } = {},
) {
  const path = join(folder, 'old.jsonl');
  writeFileSync(path, rows.map((row) => JSON.stringify(row)).join('\n'));
  const files = fileRows(session, await openFiles([path], [], settings));
  const order = { ...files, kind: 'backfill', target: 'reaction', notices: [], pricing: null, ...more };
  const { frozen } = await chooseLiveSetup(session, settings);
  return loadRequested(session.pipeline, await openRequested(db, frozen, order, attended), order);
}

test("live work goes ahead of a backfill's backlog", async () => {
  const args = ['--tickers', 'AAA', '--llm-concurrency', '1'];
  const live = await liveDesk({ at: '2024-05-07T03:30', edgar: { filings: [evening(1, 1)] }, args });
  let open = null;
  const gate = new Promise((resolve) => {
    open = resolve;
  });
  live.server.behave = () => gate;
  await submitBackfill(live, releases(60));
  const agentTasks = async () =>
    (await live.database.query(`select from tribunal.tasks where stage like 'agent%'`)).length;
  const queued = async () =>
    (await live.database.query(`select from bullmq.job where id like 'urgent-%' and queue like 'agent%'`))
      .length;
  await until(async () => (await agentTasks()) === 180);
  await runDueRounds(live.desk);
  await until(async () => (await agentTasks()) === 183 && (await queued()) > 0);
  open();
  await live.signalled();

  expect(live.rows(NIGHT)).toHaveLength(1);
  // Only the disclosures that were already in hand come first.
  expect(live.server.calls.findLastIndex(({ prompt }) => prompt.includes('0000000001-24'))).toBeLessThan(20);
});

test('blocked scoring leaves an incomplete signal, and what is finished after the open is not live', async () => {
  const filings = [evening(1, 1), evening(2, 2, { text: 'The plant is closed.' })];
  const live = await liveDesk({ at: '2024-05-07T03:30', edgar: { filings } });
  const rationale = '=HYPERLINK("x")';
  live.server.behave = ({ prompt, agent }) =>
    agent === 'risk' && prompt.includes('plant is closed')
      ? failing(401)
      : completion({ label: 'positive', rationale, promptTokens: prompt.length });
  await runDueRounds(live.desk);
  const settled = `select from tribunal.predictions where exists (select from tribunal.workers where outage is not null)`;
  await until(async () => (await live.database.query(settled)).length === 1);
  await publishSignals(live.desk, true);
  expect(live.rows(NIGHT)).toBeNull();

  await live.wakeAt('2024-05-07T03:41');
  const [first] = live.rows(NIGHT);
  expect(live.rows(NIGHT)).toMatchObject([
    {
      ticker: 'AAA',
      prediction: 'up',
      sample: 'live',
      risk_rationale: `'${rationale}`,
      round_status: 'incomplete',
    },
  ]);
  expect(live.summary(NIGHT)).toMatchObject({
    cause: expect.stringMatching(/1 disclosure: agent:risk waits on .*401/),
    unscored: [{ id: filings[1].accession, state: 'waiting' }],
  });

  setClock('2024-05-07T09:30');
  live.server.behave = undefined;
  await until(async () => {
    await publishSignals(live.desk, true);
    return live.summary(NIGHT).status === 'complete';
  });
  expect(live.rows(NIGHT)).toMatchObject([
    { ...first, round_status: 'complete' },
    { ticker: 'BBB', sample: 'later', late: '0' },
  ]);
});

test("a promotion rewrites nothing, and later rounds take the aggregator's set-up and target", async () => {
  const live = await liveDesk({ at: '2024-05-07T03:30', edgar: { filings: [evening(1, 1)] } });
  await live.wakeAt('2024-05-07T03:30');
  const stored = () => live.database.query('select * from tribunal.predictions order by made_at, aggregator');
  const [before, rows] = [await stored(), live.rows(NIGHT)];
  const { setup } = await findRun(live.db, NIGHT);
  const promote = async (intercept, target) => {
    const model = { c: 1, intercept, terms: [] };
    const row = { key: target, runs: [], setup, target, model, record: {} };
    await promoteAggregator(live.db, (await storeAggregator(live.db, row)).version);
  };
  const desk = await openScheduler(live.desk.session, { ...live.desk.settings, profile: 'paper' });

  await promote(1, 'tradable');
  live.edgar.filings.push(filing(2, 2, '20240507070000'));
  setClock('2024-05-07T08:45');
  await runDueRounds(desk);
  await promote(-1, 'reaction');
  await live.signalled(desk);
  live.edgar.filings.push(filing(2, 3, '20240507170000'));
  await live.wakeAt('2024-05-08T03:30', desk);

  expect(live.rows('pre-open-2024-05-07')).toMatchObject([
    {
      probability: expect.stringMatching(/^0\.731058/),
      prediction: 'up',
      method: 'aggregator',
      aggregator_version: '1',
      sample: 'live',
    },
  ]);
  const { facts, rows: gathered, study } = await studySelection(live.db, ['pre-open-2024-05-07'], {});
  const cells = predictionColumns(facts.target, study).map(([name, cell]) => [name, cell(gathered[0], 0)]);
  expect(Object.fromEntries(cells)).toMatchObject({
    probability: expect.closeTo(0.731058, 5),
    method: 'aggregator',
    sample: 'live',
  });
  // That return began at the close before the release.
  expect(live.rows('nightly-2024-05-07')).toMatchObject([
    { prediction: 'down', aggregator_version: '2', target: 'reaction', sample: 'later', late: '0' },
  ]);
  expect((await findRun(live.db, 'nightly-2024-05-07')).setup).toBe(setup);
  expect((await stored()).filter(({ disclosure }) => disclosure === before[0].disclosure)).toEqual(before);
  expect(live.rows(NIGHT)).toEqual(rows);
});

test('a round labels the recent rows of a backfill whose command has ended, and leaves it in the status', async () => {
  const live = await liveDesk({
    at: '2024-05-02T10:00',
    edgar: { filings: [filing(1, 1, '20240502162000')] },
  });
  const pricing = { provider: 'yahoo', benchmark: 'SPY' };
  const run = await submitBackfill(live, releases(1), { attended: true, pricing });
  const isDone = async () => (await statusOf(live.db, run, [])).state === 'done';
  await until(isDone);
  await attendRun(live.db, run.id, 0);

  live.prices.bars.ZZQA = barsFrom('2024-05-01', [100, 110]);
  await live.wakeAt('2024-05-03T03:30');
  await until(isDone);
  const [{ outcomes }] = await live.database.query('select outcomes from tribunal.members order by run');
  expect(outcomes.reaction.value).toBeCloseTo(0.1);
  expect((await listRuns(live.db, 1)).map(({ name }) => name)).toContain(run.name);
});

test('without a model the filings wait for the next try, and a signal that cannot be written is written later', async () => {
  const live = await liveDesk({ at: '2024-05-07T03:30', edgar: { filings: [evening(1, 1)] } });
  live.server.routes['/v1/models'] = () => failing(401);
  await live.wakeAt('2024-05-07T03:30');
  expect(live.summary(NIGHT)).toMatchObject({ status: 'incomplete', cause: expect.stringContaining('401') });

  live.server.routes = {};
  const obstacle = join(live.folder, 'signals', `${NIGHT}.csv`);
  mkdirSync(obstacle);
  await live.wakeAt('2024-05-07T03:32');
  await until(async () => {
    await publishSignals(live.desk, true);
    return live.logs.some(({ msg }) => msg.includes('cannot be written'));
  });
  expect(await live.rounds()).toMatchObject([
    { status: 'incomplete', cause: expect.stringContaining('cannot be written') },
  ]);
  rmSync(obstacle, { recursive: true });
  await publishSignals(live.desk, true);
  expect(live.rows(NIGHT)).toMatchObject([{ sample: 'live', round_status: 'complete' }]);
  expect(await live.rounds()).toMatchObject([{ status: 'complete', cause: null }]);
});

test('a live row from elsewhere under the same id does not keep a filing from its signal', async () => {
  const filings = [evening(1, 1)];
  const live = await liveDesk({ at: '2024-05-07T03:30', edgar: { filings } });
  await submitBackfill(live, [{ ...releases(1)[0], id: filings[0].accession }], {
    kind: 'live',
    name: NIGHT,
  });
  await live.wakeAt('2024-05-07T03:30');
  expect(live.rows(`${NIGHT}-2`)).toMatchObject([{ ticker: 'AAA', sample: 'live' }]);
});
