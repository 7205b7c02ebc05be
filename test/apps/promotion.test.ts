import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { readableVersions } from '../../apps/cli/print/aggregators.ts';
import { aggregatorVersions } from '../../apps/operations/models/aggregators.ts';
import { promote, rollBack } from '../../apps/operations/models/promotion.ts';
import { aggregatorOf, onAllRows } from '../../apps/operations/models/train.ts';
import { createApp } from '../../apps/server/serve.ts';
import { refitted, trainProbabilityAggregator } from '../../core/aggregator/train.ts';
import { evaluate } from '../../core/evaluation/evaluate.ts';
import { findPromoted, storeAggregator } from '../../db/results/aggregators.ts';
import { findRun } from '../../db/runs/runs.ts';
import { storeSpec } from '../../db/runs/setups.ts';
import { openPage, seriousFindings, skipsBrowser } from '../support/browser.ts';
import { filing } from '../support/installation.ts';
import { day, runFacts, simulatedRows } from '../support/judged-rows.ts';
import { liveDesk } from '../support/live-desk.ts';

const SOUND = {
  trainRows: 900,
  testRows: 300,
  through: '2024-03-28',
  fittedThrough: '2023-06-05',
  testBalancedAccuracy: 0.58,
  testInterval: [0.53, 0.63],
  outcome: 'above_chance',
};

/** Versions 1 and 2 are sound. 3 is for the reaction and has no verdict, and 4 is of a model that nobody serves. */
async function deskWithVersions() {
  const live = await liveDesk({
    at: '2024-05-07T03:30',
    edgar: { filings: [filing(1, 1, '20240506163000')] },
  });
  await live.wakeAt('2024-05-07T03:30');
  const { setup } = await findRun(live.db, 'nightly-2024-05-06');
  const sound = {
    runs: ['k8'],
    setup,
    target: 'tradable',
    model: { c: 1, intercept: 1, terms: [] },
    record: SOUND,
  };
  const few = { trainRows: 180, testRows: 60, through: '2024-03-28', testBalancedAccuracy: 0.7 };
  const other = await storeSpec(live.db, runFacts().setup);
  for (const [at, own] of [{}, {}, { target: 'reaction', record: few }, { setup: other }].entries())
    await storeAggregator(live.db, { ...sound, key: `fit-${at + 1}`, ...own });
  const server = createApp(live.desk.session, null, {}).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close().closeAllConnections());
  await once(server, 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;
  return { ...live, sound, url, inService: async () => (await findPromoted(live.db))?.id ?? 0 };
}

test('a change of service has conditions and warnings, by the operation, the API and the command', async () => {
  const { db, url, command, inService, sound } = await deskWithVersions();
  const post = async (path) => {
    const reply = await fetch(`${url}/api/aggregators/${path}`, { method: 'POST' });
    return { status: reply.status, ...(await reply.json()) };
  };
  const race = await Promise.allSettled([1, 2].map((version) => promote(db, version, { ifInService: 0 })));
  expect(race.map(({ status }) => status).sort()).toEqual(['fulfilled', 'rejected']);
  await Promise.allSettled([1, 2, 1, 2].map((ifInService) => rollBack(db, { ifInService })));
  expect(await inService()).toBe(0);

  expect(await post('1/promote?strict=true')).toEqual({ status: 200, in_service: 1, warnings: [] });
  expect(await post('3/promote?strict=true')).toMatchObject({
    status: 409,
    error: expect.stringMatching(/not promoted.*reaction return.*no verdict: its 60 test rows/),
  });
  expect((await post('4/promote')).warnings).toEqual([expect.stringContaining('serves maker/small-model')]);
  expect(await post('rollback?if_in_service=1')).toMatchObject({ status: 409 });
  expect(await post('rollback?if_in_service=')).toMatchObject({ status: 400 });
  expect(await command('promote', '3', '--if-in-service', '4')).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('Version 3 is in service'),
    stderr: expect.stringMatching(/^Warning: It predicts the reaction.*\nWarning: It has no verdict/),
  });
  expect(await post('rollback?if_in_service=3')).toMatchObject({
    in_service: 4,
    warnings: [expect.any(String)],
  });

  const listed = async () => readableVersions(await aggregatorVersions(db));
  expect(await listed()).toMatch(
    /small-model.*0\.580 \(0\.530 to 0\.630\).*\n.*900 rows, through 2023-06-05/,
  );
  expect(await listed()).toMatch(/180 rows, through \(not stored\).*60 rows: no verdict/);
  expect(await storeAggregator(db, { ...sound, key: 'fit-3' })).toEqual({ version: 3 });
  expect(await listed()).toContain('180 rows, through 2023-06-05');
});

test.skipIf(skipsBrowser)('the page promotes once, asks about warnings, and refuses when stale', async () => {
  const [{ db, database, url, inService }, { page }] = await Promise.all([deskWithVersions(), openPage()]);
  const button = (name) => page.getByRole('button', { name, exact: true });
  const shown = (text) => page.getByText(text).waitFor();
  await page.goto(`${url}/evaluation#versions`);

  const { x, y, width, height } = await button('Promote version 1').boundingBox();
  const click = () => page.mouse.click(x + width / 2, y + height / 2);
  await click();
  await shown('In service: version 1');
  await click();
  expect(await page.locator('[aria-busy]').count()).toBe(0);
  await button('Promote version 2').dblclick();
  await shown('In service: version 2');
  expect(
    await database.query('select aggregator, withdrawn_at from tribunal.promotions order by id'),
  ).toEqual([1, 2].map((aggregator) => ({ aggregator, withdrawn_at: null })));

  await button('Promote version 3').click();
  await shown('It has no verdict');
  expect([await inService(), await seriousFindings(page)]).toEqual([2, []]);
  await button('Promote version 3 anyway').click();
  await shown('In service: version 3');

  await promote(db, 4);
  await button('Roll back').click();
  await shown('version 4 is in service now, and not version 3');
  await shown('In service: version 4');
  await button('Roll back').click();
  await shown('In service: version 3');
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  expect([await page.locator('[aria-busy]').count(), await inService()]).toEqual([0, 3]);
});

test('a fit records the end of its training rows, and a refit on all rows keeps its kind and its test', () => {
  const rows = simulatedRows(100);
  const results = { facts: runFacts(), rows, fitted: evaluate(rows), analysis: {}, extras: [] };
  const [tested, refit] = [results, onAllRows(results)].map((each) => aggregatorOf([{ name: 'k8' }], each));
  const { interval } = results.fitted.evaluation.verdict;
  expect(tested.record).toMatchObject({ fittedThrough: day(29), through: day(49), testInterval: interval });
  expect(refit.record).toEqual({ ...tested.record, trainRows: 100, fittedThrough: day(49), allRows: true });
  expect([refit.model.c, Object.keys(refit.model)]).toEqual([tested.model.c, Object.keys(tested.model)]);
  const all = rows.map(({ judgments, return: value }) => ({ judgments, up: value > 0 }));
  expect(refit.model).toEqual(refitted(tested.model, all));
  const whole = trainProbabilityAggregator(
    { train: all, dev: all },
    Object.keys(rows[0].judgments),
  ).aggregator;
  expect(refitted({ c: whole.c, intercept: 9, terms: [], threshold: 0.9 }, all)).toEqual(whole);
});
