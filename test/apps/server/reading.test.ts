import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { KeptReviews } from '../../../apps/operations/results/kept-reviews.ts';
import { reviewLiveRecord } from '../../../apps/operations/results/review.ts';
import { createApp } from '../../../apps/server/serve.ts';
import { findRun, updateRun } from '../../../db/runs/runs.ts';
import { button, checkLooks, link, openPage, shown, skipsBrowser } from '../../support/browser.ts';
import { parseCsv, releases, withWeeklyReturns } from '../../support/desk.ts';
import { filing, until } from '../../support/installation.ts';
import { liveDesk } from '../../support/live-desk.ts';
import { completion, failing } from '../../support/model-server.ts';
import { whileTextsAreLocked } from '../../support/served.ts';

const LONG = 'earnings_releases_of_large_firms_2018_to_2024_second_try_masked'.padEnd(64, '0');
const FILLER = Array.from({ length: 60 }, (_, at) => `The office in town ${at} was painted this year.`);
const CALL = [
  'Operator: Good morning, and welcome to the first quarter earnings conference call.',
  'Pim Quillon (Chief Executive Officer): Revenue rose in the quarter, and costs fell.',
  'Operator: Our first question comes from Ada Vorne.',
  'Ada Vorne (Analyst): What do you expect of margins?',
  'Pim Quillon (Chief Executive Officer): They should hold.',
].join('\n');

function history() {
  const rows = withWeeklyReturns(releases(61), '2022-01-04');
  for (const row of rows.slice(0, 40))
    row.text += `\n\n${FILLER.join('\n\n')}\n\nThe plan for 2024–2025 stands, year over year.`;
  rows[60] = { ...rows[60], form: 'earnings-call', text: CALL };
  return rows;
}

/** The pages in this process. After `restart` they have nothing in memory, and no connection. */
async function servePages({ session }) {
  let app = createApp(session, null, {});
  const server = createServer((...both) => app(...both)).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close().closeAllConnections());
  await once(server, 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;
  return {
    url,
    text: async (path, options) => (await fetch(url + path, options)).text(),
    restart() {
      app = createApp(session, null, {});
      server.closeIdleConnections();
    },
  };
}

// The steps share a record, a server and a browser, since starting those costs more than all of them.
test.skipIf(skipsBrowser)('a researcher reads, goes back, asks for more and follows the desk', async () => {
  const bar = (date, close) => ({ date, open: 100, close, adjClose: close });
  const live = await liveDesk({
    at: '2024-05-31T03:30',
    workers: false,
    edgar: { filings: [filing(1, 1, '20240530163000'), filing(2, 2, '20240530170000')] },
    prices: { bars: { AAA: [bar('2024-05-30', 100), bar('2024-05-31', 104)] } },
  });
  live.write('history.jsonl', history());
  const [{ code }, pages] = await Promise.all([
    live.command('run', 'history.jsonl', '--name', LONG, '--rationales', 'none'),
    servePages(live.desk),
  ]);
  expect(code).toBe(0);
  await updateRun(live.db, (await findRun(live.db, LONG)).id, { notices: ['These firms are fictional.'] });
  const { page, errors } = await openPage({ baseURL: pages.url });
  const site = { ...live, ...pages };

  for (const step of [
    takesAnyAddress,
    goesBack,
    followsPrediction,
    seesFirmAndCall,
    asksForRationales,
    keepsReportOpen,
    followsDesk,
  ])
    await step(page, site);
  expect(errors.filter((error) => !error.includes('status of 40'))).toEqual([]);
});

const rowsOf = (page) => page.locator('#predictions tbody');

async function takesAnyAddress(page, { url, text }) {
  for (const path of [
    '/',
    '/evaluation/again',
    '/review',
    '/today',
    '/backfills',
    '/firms/ZZQA',
    `/runs/${LONG}/0`,
    '/verdicts.csv',
  ]) {
    const method = path.endsWith('again') ? 'POST' : 'GET';
    const reply = await fetch(`${url}${path}?run=${LONG}&fbclid=a1&utm_source=mail&ref=`, { method });
    expect(reply.status, `${path}: ${await reply.text()}`).toBe(200);
  }
  expect(await text('/?agents=some')).toContain('agents: must be disagreement or agreement or');
  expect(await text('/?tiker=ZZQA')).toContain('where the page takes &quot;ticker&quot;');
  await page.goto('/?ticker=$zzqa,NYSE:ZZQB');
  expect(await rowsOf(page).count()).toBe(50);
  await shown(page, 'These firms are fictional.');
  await checkLooks(page, ['dark', 'light']);
}

async function goesBack(page, { database }) {
  await page.goto('/');
  await page.getByLabel('Search the text').fill('2024-2025');
  await page.getByLabel('To').fill('2024-01-01');
  await whileTextsAreLocked(database, () => button(page, 'Filter').click());
  await shown(page, 'That is all.');
  expect(await rowsOf(page).count()).toBe(40);
  expect(await page.locator('.excerpt').first().textContent()).toMatch(/^… town 58 was/);

  await rowsOf(page).nth(37).locator('td').first().click();
  await page.waitForURL('**/2?q=2024-2025#match');
  const isInView = (locator) =>
    locator.evaluate(
      (element) =>
        element.getBoundingClientRect().top > 0 && element.getBoundingClientRect().bottom < innerHeight + 1,
    );
  await until(() => isInView(page.locator('mark')));
  expect(await page.locator('mark').textContent()).toBe('2024–2025');

  // Were the search to begin again, it would not get as far as that row.
  await page.route(/cursor=/, () => {});
  await whileTextsAreLocked(database, () => page.goBack());
  const opened = rowsOf(page).nth(37).locator('a:focus');
  await until(() => isInView(opened));
  await page.unroute(/cursor=/);

  await page.goBack();
  expect([await page.getByLabel('Search the text').inputValue(), await rowsOf(page).count()]).toEqual([
    '',
    50,
  ]);
  await page.goto('/?q=year-over-year');
  expect(await page.locator('mark').first().textContent()).toBe('year over year');
}

async function followsPrediction(page, { csv }) {
  await page.goto(`/runs/${LONG}/7`);
  const parts = (await page.locator('.sum .figure').allTextContents()).map(Number);
  const total = parts.pop();
  const { probability } = csv('results', 'predictions.csv').find(({ id }) => id === 'release-7');
  expect(parts.reduce((sum, part) => sum + part)).toBeCloseTo(total, 2);
  expect(1 / (1 + Math.exp(-total))).toBeCloseTo(Number(probability), 3);
  expect(await page.locator('main').textContent()).toMatch(
    new RegExp(`fictional.*= ${Number(probability).toFixed(3)}.*wrote in its reply is not used`, 's'),
  );
}

async function seesFirmAndCall(page, { csv }) {
  await link(page, 'ZZQA over time').click();
  const dots = (name) => page.getByRole('img', { name }).locator('circle').count();
  await shown(page, 'It is known for 61 of 61');
  expect([await dots('scores'), await dots('returns')]).toEqual([183, 61]);
  const { risk_score } = csv('results', 'predictions.csv').find(({ id }) => id === 'release-60');
  const newest = page.locator('tbody tr').first();
  expect(Number(await newest.locator('[data-name=Risk]').textContent())).toBeCloseTo(Number(risk_score), 3);
  await checkLooks(page, ['dark']);

  await newest.getByRole('link').click();
  await page.locator('a[href="#part-answers"]').click();
  expect(await page.locator('[data-name=Words]').allTextContents()).toEqual(['8', '6', '3']);
  expect(await page.locator('.document .part').allTextContents()).toEqual([
    'remarks',
    'questions',
    'answers',
  ]);
  expect(await page.locator('#part-questions + p').textContent()).toContain('What do you expect of margins?');
  await checkLooks(page, ['dark']);
}

async function asksForRationales(page, { server, text, restart, startWorkers }) {
  const download = async () => parseCsv(await text(`/verdicts.csv?run=${LONG}`));
  const status = async () => JSON.parse(await text(`/api/runs/${LONG}`));
  const [before, { spending }, calls] = [await download(), await status(), server.callCount];
  const ask = button(page, 'Ask for the rationales');
  await ask.click();
  await shown(page, 'No worker serves test-model');
  expect((await status()).state).toBe('done');

  await startWorkers();
  let held = true;
  const other = before[0].risk_label === 'negative' ? 'positive' : 'negative';
  server.behave = async ({ agent }) => {
    await until(() => !held);
    return agent === 'risk' ? failing(400, 'prompt is too long') : undefined;
  };
  await ask.dblclick();
  await shown(page, 'Asking for 3 rationales');
  expect(await text(`/runs/${LONG}/60/rationales`, { method: 'POST' })).toBe('');
  restart();
  held = false;
  await shown(page, /failed: .*prompt is too long/);
  server.behave = () => completion({ label: other });
  await ask.click();
  await shown(page, 'gave another label this time');
  expect(await page.locator('.rationale').first().textContent()).toMatch(/^Reason/);

  const reason = expect.stringMatching(/^Reason/);
  expect(await download()).toEqual([
    { ...before[0], performance_rationale: reason, guidance_rationale: reason },
    ...before.slice(1),
  ]);
  expect(server.callCount).toBe(calls + 4);
  await expect.poll(status).toMatchObject({ state: 'done', spending: { calls: spending.calls + 3 } });
}

/** Ten rows are too few for an aggregator. */
async function keepsReportOpen(page, { server, write, command, text, restart }) {
  let held = true;
  server.behave = async ({ prompt }) => void (await until(() => !held || !prompt.includes('number 109')));
  write('few.jsonl', withWeeklyReturns(releases(10, 100), '2022-01-04'));
  await command('backfill', 'few.jsonl', '--name', 'few');
  await page.goto('/evaluation?run=few');
  await shown(page, 'few is still running');
  held = false;
  await shown(page, 'without a return: 0 of 10');
  expect(await page.getByText('still running').count()).toBe(0);
  await checkLooks(page, ['dark', 'light']);

  restart();
  const [download] = await Promise.all([
    page.waitForEvent('download'),
    link(page, 'predictions.csv').click(),
  ]);
  expect(download.suggestedFilename()).toBe('few-predictions.csv');
  const samples = (rows) => Object.fromEntries(rows.map(({ id, sample }) => [id, sample]));
  const filed = samples(parseCsv(readFileSync(await download.path(), 'utf8')));
  const listed = async (query) => JSON.parse(await text(`/api/predictions?run=few&${query}`)).predictions;
  expect([samples(parseCsv(await text('/verdicts.csv?run=few'))), samples(await listed(''))]).toEqual([
    filed,
    filed,
  ]);
  expect(samples(await listed('sample=test'))).toEqual({ 'release-108': 'test', 'release-109': 'test' });
  expect(await text('/?run=few')).not.toContain('fitted, no forecast');
}

async function followsDesk(page, { server, wakeAt, db, desk }) {
  server.behave = () => completion({ label: 'positive' });
  await link(page, 'Today').click();
  await shown(page, 'No round has run');
  await wakeAt('2024-05-31T03:30');
  const position = (ticker) =>
    page.getByRole('region', { name: 'Positions' }).getByRole('row').filter({ hasText: ticker });
  await shown(page, '2 signals');
  expect(await position('AAA').textContent()).toMatch(/long.*none yet/s);
  await checkLooks(page);

  await wakeAt('2024-06-01T03:30');
  await until(async () => (await reviewLiveRecord(db)).total.returns.positions === 1);
  await link(page, 'Today').click();
  await shown(page, 'Trading day 2024-06-03');
  await link(page, 'Day before').click();
  expect(await position('AAA').textContent()).toContain('+4.00%');
  await position('AAA').getByRole('link', { name: 'AAA' }).click();
  expect(await page.locator('tbody').textContent()).toMatch(/live forecast.*\+4\.00%/s);

  await link(page, 'Review').click();
  await shown(page, 'Returns of the positions');
  await checkLooks(page, ['dark']);

  // As for a long record, whose review a child program makes.
  const reviews = new KeptReviews(db, desk.session.lifetime, 0);
  expect(await reviews.current(25)).toMatchObject({ review: null, isRenewing: true });
  await until(async () => !(await reviews.current(25)).isRenewing);
  expect(await reviews.current(25)).toMatchObject({ review: await reviewLiveRecord(db, 25), failure: null });
}
