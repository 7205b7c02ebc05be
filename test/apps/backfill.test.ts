import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { brotliDecompressSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { releases } from '../support/desk.ts';
import { errorPage } from '../support/edgar-server.ts';
import { filing, installation } from '../support/installation.ts';
import { barsFrom } from '../support/price-server.ts';

const FIRMS = [{ cik: 1, ticker: 'ZZQA' }];
const MAY = ['--from', '2024-05-01', '--to', '2024-05-31'];
const week = (...closes) => barsFrom('2024-05-01', closes);
const column = (rows, name) => rows.map((row) => row[name]);
const returns = (rows) =>
  rows.map((row) => (row.return === '' ? null : Number(Number(row.return).toFixed(6))));

test('with no settings but a contact, tickers and a date go to a report, and nothing is fetched twice', async () => {
  const filings = Array.from({ length: 48 }, (_, at) =>
    filing(
      1 + (at % 2),
      at,
      `${2018 + Math.floor(at / 12)}${String(1 + (at % 12)).padStart(2, '0')}15162000`,
    ),
  );
  const bars = barsFrom(
    '2018-01-02',
    Array.from({ length: 1050 }, (_, at) => 100 + ((at * 7) % 11)),
  );
  const { command, csv, folder, server, prices, downloads, edgar } = await installation({
    store: 'embedded',
    edgar: { firms: [...FIRMS, { cik: 2, ticker: 'ZZQB' }], filings, pageSize: 10 },
    prices: { bars: { ZZQA: bars, ZZQB: bars, SPY: bars } },
  });
  const backfill = ['backfill', '--tickers', 'zzqa,ZZQB', '--from', '2018-01-01'];
  const { code, stdout, stderr } = await command(...backfill);
  expect(code, stderr).toBe(0);
  expect(stdout).toContain('48 scored = 48 with a reaction return');
  expect(stderr).toMatch(/Yahoo.*terms/);
  expect(readFileSync(join(folder, 'results/backfill-1/report.html'), 'utf8')).toContain('Aggregator');
  const judged = csv('results/backfill-1/judgments.csv');
  expect(column(judged, 'reaction_benchmark')).toEqual(column(judged, 'return'));
  expect(column(prices.requests, 'ticker').sort()).toEqual(['SPY', 'ZZQA', 'ZZQB']);

  edgar.filings.push(filing(1, 99, '20220103070000', { form: '8-K/A' }));
  expect((await command(...backfill)).code).toBe(0);
  expect(csv('results/backfill-1/predictions.csv').at(-1)).toMatchObject({ flags: 'amendment' });
  expect((await command('backfill', '--tickers', 'ZZQA', '--from', '2019-01-01')).code).toBe(0);
  expect([downloads().length, server.callCount]).toEqual([49, 147]);
});

test("the release time is the header's, whatever zone the listing uses", async () => {
  const filings = [1, 2].map((serial) => filing(1, serial, '20240502162000'));
  const { command, csv, worker } = await installation({
    edgar: { firms: FIRMS, filings },
    prices: { bars: { ZZQA: week(100, 110, 108) } },
  });
  await worker();
  expect((await command('backfill', '--ciks', '0000000001', ...MAY, '--wait', '--out', 'out')).code).toBe(0);
  expect(csv('out/judgments.csv')).toMatchObject(
    Array(2).fill({ ticker: 'ZZQA', released_at: '2024-05-02T16:20:00-04:00', return_date: '2024-05-03' }),
  );
});

test('a page that cannot be listed makes the backfill incomplete, and the same command completes it', async () => {
  const filings = ['20180201', '20180501', '20180801', '20220201', '20220502', '20220801'].map((day, at) =>
    filing(1, at, `${day}070000`),
  );
  const { command, edgar, worker, status, csv } = await installation({
    edgar: { firms: FIRMS, filings, pageSize: 3 },
  });
  edgar.behave = ({ path }) => (path.includes('submissions-001') ? { status: 404, body: '' } : undefined);
  await worker();
  const backfill = ['backfill', '--tickers', 'ZZQA', '--from', '2018-01-01', '--name', 'old', '--wait'];
  const first = await command(...backfill);
  expect([first.code, first.stderr]).toEqual([1, expect.stringMatching(/incomplete.*ZZQA.*2018-02-01/)]);
  expect(await status('old')).toMatchObject({ state: 'incomplete', scored: 3 });
  edgar.behave = undefined;
  expect((await command(...backfill)).code).toBe(0);
  expect(csv('results/old/predictions.csv')).toHaveLength(6);
});

test('four workers share one limit and one pause, and lose no filing', async () => {
  const filings = Array.from({ length: 20 }, (_, at) => filing(1, at, '20240502070000'));
  const { command, edgar, worker, env, downloads, csv } = await installation({
    edgar: { firms: FIRMS, filings, perSecond: 6, blockMs: 1000 },
  });
  Object.assign(env, { TRIBUNAL_EDGAR_RATE: '', TRIBUNAL_EDGAR_PAUSE: '2' });
  await Promise.all([worker(), worker(['ingest']), worker(['ingest']), worker(['ingest'])]);
  let blockedAt = 0;
  edgar.behave = ({ at }) => {
    if (downloads().length !== 8 || blockedAt) return undefined;
    blockedAt = at;
    return errorPage('Request Rate Threshold Exceeded');
  };
  expect((await command('backfill', '--tickers', 'ZZQA', ...MAY, '--wait', '--out', 'out')).code).toBe(0);
  expect(csv('out/predictions.csv')).toHaveLength(20);
  expect([edgar.blocks, downloads().length]).toEqual([0, 21]);
  // One request may already have had its turn when the block is seen.
  expect(
    edgar.requests.filter(({ at }) => at > blockedAt && at < blockedAt + 2000).length,
  ).toBeLessThanOrEqual(1);
});

test('of an empty body, an error page and the filing, only the filing is stored', async () => {
  const replies = [{ status: 200, body: '' }, errorPage('Service Unavailable', 200)];
  const { command, edgar, worker, database, downloads } = await installation({
    edgar: { firms: FIRMS, filings: [filing(1, 1, '20240502070000')] },
  });
  edgar.behave = ({ path }) => (path.endsWith('.txt') ? replies.shift() : undefined);
  await worker();
  expect((await command('backfill', '--tickers', 'ZZQA', ...MAY, '--wait')).code).toBe(0);
  expect(downloads()).toHaveLength(3);
  const stored = await database.query('select body from tribunal.sources');
  expect(stored.map(({ body }) => brotliDecompressSync(body).toString('utf8', 0, 12))).toEqual([
    '<SEC-DOCUMEN',
  ]);
});

test("each filing gets its own firm's common stock, though tickers change hands", async () => {
  const { command, csv, worker, server } = await installation({
    edgar: {
      firms: [
        { cik: 1, tickers: ['Q-PA', 'NEW'] },
        { cik: 2, ticker: 'OLD' },
      ],
      filings: [
        filing(1, 1, '20240502070000', { coverTicker: 'OLD' }),
        filing(2, 2, '20240502070100'),
        filing(3, 3, '20240502070200', { coverTicker: 'OLD' }),
        filing(4, 4, '20240502070300'),
        filing(5, 5, '20240502070400', { filers: [5, 2] }),
        filing(5, 6, '20240502070500', { filers: [2, 5] }),
        filing(5, 7, '20240502070600', { items: ['8.01'] }),
      ],
    },
    prices: { bars: { NEW: week(100, 110), OLD: week(100, 90), 'Q-PA': week(100, 101) } },
  });
  await worker();
  const day = ['--from', '2024-05-02', '--to', '2024-05-02'];
  const { stdout } = await command(
    'backfill',
    '--all-filers',
    ...day,
    '--items',
    '2.02',
    '--wait',
    '--out',
    'out',
  );
  expect(returns(csv('out/judgments.csv'))).toEqual([0.1, -0.1, null, null, -0.1, -0.1]);
  expect(stdout).toContain('7 rows found = 6 scored + 0 waiting + 0 failed + 0 cancelled + 1 excluded');
  expect(stdout).toContain('6 scored = 4 with a reaction return + 2 without');
  expect(server.callCount).toBe(18);
});

test('returns fill in when prices arrive, across a split, and survive a delisting, with no model call', async () => {
  const { command, csv, worker, server, prices, env, status } = await installation({
    edgar: { firms: FIRMS, filings: ['02', '06', '20'].map((day) => filing(1, day, `202405${day}070000`)) },
    prices: { bars: { ZZQA: week(380, 399, 400) } },
  });
  Object.assign(env, { TRIBUNAL_TIINGO_TOKEN: 'test-token', TRIBUNAL_PRICE_PROVIDER: 'tiingo' });
  await worker();
  await command('backfill', '--tickers', 'ZZQA', ...MAY, '--name', 'may', '--wait');
  expect(returns(csv('results/may/judgments.csv'))).toEqual([0.05, null, null]);

  for (const bars of [[...week(380, 399, 400), { date: '2024-05-06', close: 102, split: 4 }], undefined]) {
    prices.bars.ZZQA = bars;
    expect((await command('retry', 'may')).stdout).toContain('missing prices of 1 ticker');
    await expect.poll(async () => (await status('may')).state, { timeout: 30_000 }).toBe('done');
    await command('report', 'may');
    expect(returns(csv('results/may/judgments.csv'))).toEqual([0.05, 0.02, null]);
  }
  expect(server.callCount).toBe(9);
});

test('a dry run spends nothing, and a pilot is a seeded sample across the period', async () => {
  const filings = Array.from({ length: 12 }, (_, at) =>
    filing(1, at, `2023${String(at + 1).padStart(2, '0')}15070000`),
  );
  const { command, csv, worker, server, downloads } = await installation({
    edgar: { firms: FIRMS, filings },
  });
  const year = ['backfill', '--tickers', 'ZZQA', '--from', '2023-01-01', '--max-input-tokens', '1000'];
  const rates = ['--input-price', '2', '--output-price', '10', '--calls-per-second', '4'];
  const estimate = JSON.parse((await command(...year, '--dry-run', '--json', ...rates)).stdout);
  expect(estimate).toMatchObject({ rows: 12, downloads: 12, calls: 36, scoring_seconds: 9 });
  expect(estimate.prompt_tokens / 36).toBeGreaterThan(1000);
  expect(estimate.prompt_tokens / 36).toBeLessThan(1300);
  expect(estimate.cost).toBeCloseTo((estimate.prompt_tokens * 2 + estimate.reply_tokens * 10) / 1e6, 9);
  expect([downloads().length, server.callCount]).toEqual([0, 0]);

  await worker();
  for (const name of ['a', 'b']) await command(...year, '--sample', '4', '--name', name, '--wait');
  const quarters = csv('results/a/predictions.csv').map((row) => Math.ceil(row.released_at.slice(5, 7) / 3));
  expect(quarters).toEqual([1, 2, 3, 4]);
  expect(csv('results/b/predictions.csv')).toEqual(csv('results/a/predictions.csv'));
  expect((await command(...year, '--dry-run')).stdout).toMatch(/Downloads: +8,/);
});

test('a dry run of files counts each distinct text once', async () => {
  const { command, folder } = await installation();
  const rows = [...releases(3), { ...releases(1)[0], id: 'again' }, { id: 'bad', text: 'No time.' }];
  writeFileSync(join(folder, 'rows.jsonl'), rows.map((row) => JSON.stringify(row)).join('\n'));
  const { stdout } = await command('backfill', 'rows.jsonl', '--dry-run', '--json');
  expect(JSON.parse(stdout)).toMatchObject({ rows: 5, excluded: 1, calls: 9, cost: null });
});

test('a mistake is one sentence, and without a contact no request is made', async () => {
  const { start, command, edgar, downloads } = await installation({ edgar: { firms: FIRMS } });
  const nameless = await start(['backfill', '--tickers', 'ZZQA', ...MAY], { TRIBUNAL_EDGAR_CONTACT: '' })
    .done;
  expect([nameless.code, nameless.stderr, edgar.requests]).toEqual([
    1,
    expect.stringContaining('--edgar-contact'),
    [],
  ]);
  for (const [flags, cause] of [
    [[], /nothing to score/],
    [['--tickers', 'ZZQA'], /--from/],
    [['--tickers', 'ZZQA', '--from', '2024-02-30'], /must be a date/],
    [['--tickers', 'ZZQA,TYPO', ...MAY], /lists no TYPO/],
    [['--tickers', 'ZZQA', ...MAY, '--items', '202'], /like 2.02/],
    [['rows.csv', '--tickers', 'ZZQA'], /either those or files/],
  ]) {
    const { code, stderr } = await command('backfill', ...flags);
    expect([code, stderr.trim().split('\n')]).toEqual([1, [expect.stringMatching(cause)]]);
  }
  expect(downloads()).toEqual([]);
});
