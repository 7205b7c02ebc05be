import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { button, openPage, seriousFindings, shown, skipsBrowser } from '../../support/browser.ts';
import { releases } from '../../support/desk.ts';
import { BLOCKED, errorPage } from '../../support/edgar-server.ts';
import { freePort } from '../../support/free-port.ts';
import { filing, installation, until } from '../../support/installation.ts';
import { completion } from '../../support/model-server.ts';
import { barsFrom } from '../../support/price-server.ts';
import { serve } from '../../support/served.ts';

const LONG_NAME = `a${'_very_long_name'.repeat(4)}`;
const [KEPT, MISSED, WITHDRAWN] = [
  filing(1, 1, '20240501162000'),
  filing(2, 1, '20240502162000'),
  filing(1, 2, '20240503162000'),
];

const field = (page, name) => page.getByLabel(name, { exact: true });

/** On disk, since a browser keeps only such a file through Back. */
function file(folder, name, text, encoding) {
  writeFileSync(join(folder, name), text, encoding);
  return join(folder, name);
}

async function rowsOf(page, name) {
  const table = page.getByRole('region', { name });
  await table.waitFor();
  return table
    .locator('tbody tr')
    .evaluateAll((rows) => rows.map((row) => [...row.cells].map((cell) => cell.textContent)));
}

/** On the narrowest phone, these lie wholly in view. */
async function checkNarrow(page, ...parts) {
  await page.setViewportSize({ width: 320, height: 640 });
  expect(await page.evaluate('document.documentElement.scrollWidth'), page.url()).toBe(320);
  for (const part of parts) {
    const { x, width } = await part.first().boundingBox();
    expect(x + width).toBeLessThanOrEqual(320);
  }
  await page.setViewportSize({ width: 1280, height: 720 });
}

// The steps share a server and a browser, since starting those costs more than all of them.
test.skipIf(skipsBrowser)('a researcher submits and follows runs while things go wrong', async () => {
  const firms = [
    { cik: 1, ticker: 'ZZQA' },
    { cik: 2, ticker: 'ZZQB' },
  ];
  const site = await installation({ edgar: { firms, filings: [KEPT, MISSED, WITHDRAWN] } });
  const flags = ['--with-workers', '--port', String(await freePort()), '--price-provider', 'none'];
  const start = async () => {
    const api = await serve(site, [...flags, '--input-price', '1', '--output-price', '2']);
    await api.ready();
    return api;
  };
  let [api, { page }] = await Promise.all([start(), openPage()]);

  await makesWholeStudy(page, api, site);
  await namesEveryBadRow(page, api, site);
  await showsTrueState(page, api, site);
  await retriesEdgar(page, api, site, async () => {
    api.child.kill('SIGTERM');
    await api.done;
    await page.locator('#offline').waitFor();
    api = await start();
  });
  await meetsBlock(page, api, site);
});

async function makesWholeStudy(page, api, { server, folder }) {
  const closes = (step) => Array.from({ length: 330 }, (_, day) => 100 + 3 * Math.sin(day * step));
  const prices = Object.entries({ ZZQA: closes(1.7), SPY: closes(0.4) }).flatMap(([ticker, own]) =>
    barsFrom('2023-01-03', own).map(({ date, close }) => `${ticker},${date},${close}`),
  );
  // No day is above 12, so nothing in the file settles the order.
  const rows = Array.from({ length: 60 }, (_, at) => {
    const date = `${2 + Math.floor(at / 6)}/${1 + 2 * (at % 6)}/2023`;
    return `ZZQA,${date},Café number ${at} sold more.`;
  });
  server.behave = ({ prompt }) =>
    prompt.includes('freight') ? completion({ label: 'central', labels: ['absent', 'central'] }) : undefined;

  await page.goto(`${api.url}/backfills/new?source=files`);
  await field(page, 'Files').setInputFiles(
    file(folder, 'excel.csv', ['ticker,date,text', ...rows].join('\r\n'), 'latin1'),
  );
  await field(page, 'Prices').setInputFiles(
    file(folder, 'prices.csv', ['ticker,date,adj_close', ...prices, 'SPY,soon,1'].join('\n')),
  );
  await field(page, 'Name').fill('study');
  await field(page, 'Windows').fill('0:1, 2:20');
  await page.getByText('Ask a question of your own').click();
  await field(page, 'Question').fill('How large a part does freight play?');
  await field(page, 'Its answers').fill('very low, very high');
  await field(page, 'Call it').fill('freight');
  await button(page, 'Estimate').click();
  await shown(page, 'Your question: the labels "very low" and "very high" begin alike');
  await field(page, 'Its answers').fill('absent, central');

  await button(page, 'Estimate').click();
  await page.locator('.asked #encoding:focus').fill('windows-1252');
  await button(page, 'Estimate').click();
  await page.locator('.asked #date_order').selectOption('mdy');
  await button(page, 'Estimate').click();
  expect(await page.locator('.estimate').textContent()).toMatch(
    /Disclosures60Returns60.*Model calls240.*Cost\$/s,
  );
  expect(await rowsOf(page, 'The prices have 1 problem')).toMatchObject([{ 0: 'prices.csv:662' }]);
  expect(await seriousFindings(page)).toEqual([]);
  await checkNarrow(page, button(page, 'Start the backfill'), field(page, 'Question'));

  await button(page, 'Start the backfill').dblclick();
  await shown(page, 'done 60 of 60 scored');
  expect((await rowsOf(page, 'Spending'))[0][2]).toBe('240');
  expect(server.calls.filter(({ prompt }) => prompt.includes('Café'))).toHaveLength(240);

  // The form is as it was left, and sending it again only finds the run.
  await page.goBack();
  await field(page, 'Encoding').waitFor();
  await button(page, 'Estimate').click();
  await shown(page, 'beside 240 already answered');
  await button(page, 'Start the backfill').click();
  await page.getByRole('link', { name: 'Read the report' }).click();
  await page.locator('#drift').waitFor({ state: 'attached' });
  expect((await api.get('/api/runs')).runs.map(({ name }) => name)).toEqual(['study']);
  const { predictions } = await api.get('/api/predictions?run=study&to=2023-02-01');
  // A date without a time is the end of that day, so its reaction day is the next: bar 21 of the prices.
  const dailyReturn = (own, day) => own[day] / own[day - 1] - 1;
  const abnormal = (day) => dailyReturn(closes(1.7), day) - dailyReturn(closes(0.4), day);
  expect(predictions[0].windows.car_0_1).toBeCloseTo(abnormal(21) + abnormal(22), 8);
}

async function namesEveryBadRow(page, api, { folder }) {
  const rows = [
    'id,ticker,date,text',
    '1,ZZQA,2024-05-01,"Two\nlines."',
    '2,ZZQB,someday,Text.',
    '3,ZZQC,2024-05-03,',
    '4,ZZQD,2024-05-04,Too,many',
    '5,Acme Holdings (Delaware),2024-05-05,Text.',
    '1,ZZQA,2024-05-01,"Two\nlines."',
    '1,ZZQE,2024-05-07,Another text.',
    '8,ZZQF,2024-05-08,<p> </p>',
  ];
  const expected = [
    ['bad.csv:3', 'ZZQB', 'someday', expect.stringContaining('is not a date')],
    ['bad.csv:4', 'ZZQC', '2024-05-03', expect.stringContaining('empty')],
    ['bad.csv:5', 'ZZQD', '2024-05-04', expect.stringContaining('this row has 5')],
    ['bad.csv:6', 'Acme Holdings (Delaware)', '2024-05-05', expect.stringContaining('not a ticker')],
    ['bad.csv:7', 'ZZQA', '2024-05-01', 'repeats an earlier row'],
    ['bad.csv:8', 'ZZQE', '2024-05-07', expect.stringContaining('id of an earlier row')],
    ['bad.csv:9', 'ZZQF', '2024-05-08', 'it has no text after cleaning'],
  ];
  await page.goto(`${api.url}/backfills/new?source=files`);
  await field(page, 'Files').setInputFiles(file(folder, 'bad.csv', rows.join('\n')));
  await field(page, 'Name').fill('study');
  await button(page, 'Estimate').click();
  await shown(page, 'The name study belongs to a run with other inputs');
  await field(page, 'Name').fill('bad');
  await button(page, 'Estimate').click();
  expect(await rowsOf(page, '7 rows cannot be scored')).toEqual(expected);
  await shown(page, 'No disclosure has a return');
  await button(page, 'Start the backfill').click();
  await shown(page, 'done 1 of 8 scored, 7 excluded');
  expect(await rowsOf(page, 'Rows left out')).toEqual(expected);

  const [good] = releases(1);
  const many = [good, ...Array(130).fill({ ...good, released_at: '5/2/2024' })];
  const { problems } = await api.post('/api/disclosures', { name: 'many', rows: many });
  expect([problems.length, problems[0].ticker, problems[0].date]).toEqual([130, 'ZZQA', '5/2/2024']);
  const settled = await api.post('/api/disclosures', {
    rows: many.slice(1, 2),
    date_order: 'dmy',
    dry_run: true,
  });
  expect(settled).toMatchObject({ estimate: { rows: 1 }, problems: [] });
  await page.goto(`${api.url}/runs/many`);
  await page.getByRole('link', { name: 'Later rows' }).click();
  await shown(page, 'These are numbers 101 to 130');
  expect((await rowsOf(page, 'Rows left out')).at(-1)[0]).toBe('rows:131');
}

async function showsTrueState(page, api, { server }) {
  const setQueue = async (start, action) => {
    const { name } = (await api.get('/queues/api/queues')).queues.find(({ name }) => name.startsWith(start));
    await api.send(`/queues/api/queues/${name}/${action}`, { method: 'PUT' });
    const isPaused = async () =>
      (await api.get('/api/workers')).workers.find(({ queue }) => queue === name).outage !== null;
    await until(async () => (await isPaused()) === (action === 'pause'));
  };
  let isSlow = true;
  server.behave = () => until(() => !isSlow).then(() => undefined);
  await Promise.all([setQueue('aggregate', 'pause'), setQueue('agent-risk', 'pause')]);
  await api.post('/api/disclosures', { name: LONG_NAME, rows: releases(4, 100) });
  await api.post('/api/disclosures', { name: 'overlap', rows: releases(2, 102) });

  // No task has reached `aggregate` yet.
  await page.goto(`${api.url}/runs/${LONG_NAME}`);
  await shown(page, /aggregate waits? on its queue, which is paused in Bull Board/);
  expect(await page.locator('#progress p').first().textContent()).toBe('held up 0 of 4 scored');
  await checkNarrow(page, button(page, 'Cancel'), page.locator('h1'), page.locator('#progress .chip'));

  await button(page, 'Cancel').dblclick();
  await shown(page, 'The run overlap goes on, and also has 2 of these unscored rows');
  expect(await page.locator('#feedback').textContent()).toContain(
    'only for the rows that it shares with overlap',
  );
  expect((await rowsOf(page, 'Stages')).map((cells) => cells[2])).toEqual(Array(5).fill('0'));
  await page.goto(`${api.url}/backfills`);
  await checkNarrow(
    page,
    page.getByRole('link', { name: LONG_NAME }),
    page.getByText('cancelled', { exact: true }),
  );

  isSlow = false;
  await until(
    async () => (await api.get('/api/runs/overlap')).stages.filter(({ done }) => done === 2).length >= 3,
  );
  expect(server.calls.filter(({ agent, prompt }) => agent === 'risk' && /number 10\d/.test(prompt))).toEqual(
    [],
  );
  await Promise.all([setQueue('aggregate', 'resume'), setQueue('agent-risk', 'resume')]);
  await shown(page, '2 of 4 scored, 2 cancelled');
}

/** ZZQA moves with the market, and gains 5% more on the day after its first filing. */
function pricesAndFactors(folder) {
  let close = 100;
  const days = barsFrom('2023-06-01', Array(260).fill(0)).map(({ date }, day) => {
    const market = Math.sin(day);
    close *= 1 + (1.5 * market + 0.01 + (date === '2024-05-02' ? 5 : 0)) / 100;
    return [`ZZQA,${date},${close}`, `${date.replaceAll('-', '')},${market},0.01`];
  });
  const table = (head, at) => [head, ...days.map((lines) => lines[at])].join('\n');
  return {
    Prices: file(folder, 'own.csv', table('ticker,date,adj_close', 0)),
    Factors: file(folder, 'factors.csv', table(',Mkt-RF,RF', 1)),
  };
}

async function askEdgar(page, api, name, uploads = {}) {
  await page.goto(`${api.url}/backfills/new`);
  await field(page, 'Tickers').fill('ZZQA, ZZQB');
  await field(page, 'Filed from').fill('2024-05-01');
  await field(page, 'Filed until').fill('2024-05-31');
  await field(page, 'Name').fill(name);
  await field(page, 'Windows').fill('0:1');
  for (const [label, path] of Object.entries(uploads)) await field(page, label).setInputFiles(path);
  await button(page, 'Estimate').click();
}

async function retriesEdgar(page, api, { edgar, folder }, restart) {
  await askEdgar(page, api, 'may', pricesAndFactors(folder));
  await shown(page, 'The prices do not name ZZQB');
  edgar.behave = ({ path }) => {
    if (path.includes('CIK0000000002')) return errorPage('Internal Server Error', 500);
    return path.includes(WITHDRAWN.accession) ? errorPage('Not Found', 404) : undefined;
  };
  await button(page, 'Start the backfill').click();
  await shown(page, /Could not list the filings of ZZQB \(CIK 2\).*HTTP 500/);
  const origin = `EDGAR ${WITHDRAWN.accession}`;
  expect(await rowsOf(page, 'What failed')).toEqual([
    [origin, 'ZZQA', '2024-05-03', expect.stringMatching(/^The download failed: EDGAR does not have/)],
  ]);
  expect(await page.locator('dl.card').textContent()).toContain(
    'FirmsZZQA, ZZQBFiled2024-05-01 to 2024-05-31',
  );
  const failedJob = async () =>
    (await api.get('/queues/api/queues?activeQueue=ingest&status=failed')).queues.find(
      ({ name }) => name === 'ingest',
    ).jobs[0];
  expect((await until(failedJob)).name).toBe(`ingest: ${origin} (ZZQA, 2024-05-03) in may`);

  await restart();
  edgar.behave = undefined;
  await button(page, 'Retry').dblclick();
  await shown(page, 'Every filing is now listed');
  await shown(page, 'done 3 of 3 scored');

  // The prices outlasted the restart, and also serve the filings that came after it.
  await page.getByRole('link', { name: 'Read the report' }).click();
  await shown(page, 'Rows without a return: 1 of 3');
  const { predictions } = await api.get('/api/predictions?run=may&ticker=ZZQA');
  expect(predictions.map(({ windows }) => windows.car_0_1)).toEqual(
    [0, 0.05].map((car) => expect.closeTo(car, 6)),
  );
  await page.goto(`${api.url}/runs/may/0`);
  expect(await page.locator('.returns li').last().textContent()).toMatch(/car_0_1.*\+5\.00%/s);
}

async function meetsBlock(page, api, { edgar }) {
  edgar.behave = () => BLOCKED;
  await askEdgar(page, api, 'blocked');
  await shown(page, /try again in 10 minutes, since EDGAR has blocked our requests \(HTTP 403/i);
  expect(await button(page, 'Start the backfill').count()).toBe(0);
  const refused = await api.post('/api/backfills', { ciks: [1], from: '2024-05-01' });
  expect(refused).toMatchObject({ status: 503, error: expect.stringContaining('EDGAR has blocked') });
}
