import { setTimeout as sleep } from 'node:timers/promises';
import { describe, test } from 'vitest';
import { isEdgarOpen } from '../../../../workers/clients/edgar/business-days.ts';
import { EdgarClient } from '../../../../workers/clients/edgar/client.ts';
import { listFilings } from '../../../../workers/clients/edgar/list-filings.ts';
import { BLOCKED, errorPage, startEdgarServer } from '../../../support/edgar-server.ts';
import { memoryGate } from '../../../support/gate.ts';

const firm = (cik, ticker = null, from = null, to = null) => ({ cik, ticker, from, to });
const filed = (serial, date, more = {}) => ({
  cik: 1,
  accession: `0000000001-00-${String(serial).padStart(6, '0')}`,
  acceptedAt: `${date.replaceAll('-', '')}090000`,
  ...more,
});

async function list(serverOptions, query, { gate = memoryGate(), pauseMs = 50, ...options } = {}) {
  const server = await startEdgarServer({ indexedThrough: '2024-12-31', ...serverOptions });
  const client = new EdgarClient({ contact: 'desk@example.com', gate, url: server.url, pauseMs });
  const said = [];
  const result = await listFilings(
    client,
    { firms: [firm(1, 'ONE')], from: '2000-01-01', to: '2024-12-31', forms: ['8-K'], items: [], ...query },
    { today: '2025-01-02', signal: new AbortController().signal, say: (line) => said.push(line), ...options },
  ).finally(server.close);
  const serials = result.filings.map(({ accession }) => Number(accession.slice(-6)));
  return { ...result, serials, said, server, paths: server.requests.map(({ path }) => path) };
}

describe.concurrent('by firm', () => {
  test('a caller who cannot wait is told of a silence, and no request is repeated', async ({ expect }) => {
    const silent = { behave: () => new Promise(() => {}) };
    const { gaps, paths } = await list(silent, {}, { longestWaitMs: 1000 });
    expect(gaps).toEqual([expect.stringMatching(/ONE \(CIK 1\): EDGAR has not answered in 1 second/)]);
    expect(paths.length).toBeLessThanOrEqual(1);
  });

  const dates = ['2018-02-01', '2018-05-01', '2018-08-01', '2022-02-01', '2022-05-02', '2022-08-01'];
  const paged = { pageSize: 3, filings: dates.map((date, at) => filed(at + 1, date)) };
  const many = Array.from({ length: 30 }, (_, at) => filed(at + 1, '2024-05-02', { cik: at + 1 }));
  const manyFirms = { firms: many.map(({ cik }) => firm(cik)) };

  test('older pages are followed, if they overlap the dates', async ({ expect }) => {
    const all = await list(paged);
    expect(all).toMatchObject({ serials: [1, 2, 3, 4, 5, 6], gaps: [] });
    expect(all.filings[0]).toEqual({
      accession: '0000000001-00-000001',
      cik: 1,
      form: '8-K',
      filedOn: '2018-02-01',
      items: ['2.02', '9.01'],
      ticker: 'ONE',
    });
    const recent = await list(paged, { from: '2022-02-01', to: '2022-05-02' });
    expect(recent).toMatchObject({ serials: [4, 5], paths: ['/submissions/CIK0000000001.json'] });
  });

  test('an older page is read though its stated dates stop short of its last filing', async ({ expect }) => {
    const recent = { accessionNumber: [], filingDate: [], form: [], items: [], size: [] };
    const files = [
      { name: 'CIK0000000001-submissions-001.json', filingFrom: '2018-02-01', filingTo: '2018-07-30' },
    ];
    const behave = ({ path }) =>
      path.includes('-001') ? undefined : { body: { cik: 1, filings: { recent, files } } };
    expect((await list({ ...paged, behave }, { from: '2018-08-01' })).serials).toEqual([3]);
  });

  test('a page that keeps failing is a gap, and the rest is listed', async ({ expect }) => {
    const behave = ({ path }) => (path.includes('-001') ? errorPage('Unavailable', 200) : undefined);
    const { serials, gaps } = await list({ ...paged, behave }, { firms: [firm(1, 'ONE'), firm(7)] });
    expect(serials).toEqual([4, 5, 6]);
    expect(gaps).toEqual([
      'Could not list the filings of CIK 7: EDGAR has no such page.',
      expect.stringMatching(/of ONE \(CIK 1\) from 2018-02-01 to 2018-08-01: .*Unavailable/),
    ]);
  });

  test('a page that fails twice is no gap', async ({ expect }) => {
    const faults = [{ status: 500 }, { body: '{"cik": "1", "filings": {"rec' }];
    expect(await list({ ...paged, behave: () => faults.pop() })).toMatchObject({
      serials: { length: 6 },
      gaps: [],
    });
  });

  test('forms come with their amendments, and items filter only 8-Ks', async ({ expect }) => {
    const kinds = [
      { items: ['2.02'] },
      { items: ['5.02', '9.01'] },
      { form: '8-K/A', items: ['7.01'] },
      { form: '6-K' },
      { form: '10-K' },
      { form: '8-K12B' },
      { items: ['7', '12'] },
      { items: [] },
    ];
    const filings = kinds.map((kind, at) => filed(at + 1, '2024-05-02', kind));
    const found = await list({ filings }, { forms: ['8-K', '6-K'], items: ['2.02', '7.01'] });
    expect(found.serials).toEqual([1, 3, 4, 7, 8]);
    expect(found.filings.slice(2).map(({ items }) => items)).toEqual([[], ['9.01', '2.02'], null]);
    expect((await list({ filings })).serials).toEqual([1, 2, 3, 7, 8]);
  });

  test("a filing of two filers is the listed parent's, in either order", async ({ expect }) => {
    const filings = [filed(1, '2024-05-02', { filers: [1, 2] })];
    const firms = [firm(1), firm(2, 'TWO')];
    for (const order of [firms, firms.toReversed()]) {
      expect((await list({ filings }, { firms: order })).filings).toMatchObject([{ cik: 2, ticker: 'TWO' }]);
    }
  });

  test("a firm's spells of membership share one reading of its pages", async ({ expect }) => {
    const firms = [
      firm(1, 'OLD', null, '2018-02-01'),
      firm(1, 'NEW', '2022-08-01'),
      firm(2, 'LATE', '2025-01-01'),
    ];
    const { filings, paths } = await list(paged, { firms });
    expect(filings.map(({ ticker, filedOn }) => `${ticker} ${filedOn}`)).toEqual([
      'OLD 2018-02-01',
      'NEW 2022-08-01',
    ]);
    expect(paths).toHaveLength(2);
  });

  test('several requests are in flight, and progress is told', async ({ expect }) => {
    let [inFlight, most, progress] = [0, 0, null];
    const behave = async () => {
      most = Math.max(most, ++inFlight);
      await sleep(100);
      inFlight--;
    };
    await list({ filings: many, behave }, manyFirms, { onProgress: (...counts) => (progress = counts) });
    expect(most).toBeGreaterThan(3);
    expect(progress).toEqual([30, 30]);
  });

  test('a block is waited out, and nothing is lost', async ({ expect }) => {
    const server = { filings: many.slice(0, 15), perSecond: 6, blockMs: 300 };
    const firms = manyFirms.firms.slice(0, 15);
    const found = await list(server, { firms }, { gate: memoryGate(20), pauseMs: 1100 });
    expect(found).toMatchObject({ serials: { length: 15 }, gaps: [] });
    expect(found.server.blocks).toBeGreaterThan(0);
    expect(found.said[0]).toMatch(/^Waiting 1.1s: EDGAR has blocked/);
  });

  test.for([BLOCKED, { status: 503 }])(
    'a lasting outage ends in gaps, not in a long wait (%#)',
    async (reply, { expect }) => {
      const firms = Array.from({ length: 500 }, (_, at) => firm(at + 1));
      const { gaps, paths } = await list({ behave: () => reply }, { firms });
      expect(gaps).toEqual([expect.stringMatching(/and 490 more: EDGAR (has blocked|is down)/)]);
      expect(paths.length).toBeLessThan(100);
    },
  );

  test('a stop is no gap', async ({ expect }) => {
    const stop = new AbortController();
    const behave = () => stop.abort(new Error('stopped'));
    await expect(list({ ...paged, behave }, {}, { signal: stop.signal })).rejects.toThrow('stopped');
  });
});

describe.concurrent('by day', () => {
  const week = { firms: null, from: '2024-06-28', to: '2024-07-05' };
  const filings = [
    filed(1, '2024-06-28', { filers: [5, { cik: 3, name: 'A|B CORP' }] }),
    filed(2, '2024-07-03'),
    filed(3, '2024-07-05'),
    filed(4, '2024-07-08'),
  ];

  test.for([false, true])(
    'a weekend and a holiday are no gap (packed: %s)',
    async (packedIndexes, { expect }) => {
      const found = await list({ filings, packedIndexes }, { ...week, items: ['8.01'] });
      expect(found).toMatchObject({ serials: [1, 2, 3], gaps: [] });
      expect(found.filings[0]).toMatchObject({ cik: 3, items: null, ticker: null });
      expect(found.server.requests.filter(({ status }) => status !== 200)).toEqual([]);
    },
  );

  test('an index that is not out yet is told from a holiday', async ({ expect }) => {
    const server = { filings, indexedThrough: '2024-07-03' };
    expect(await list(server, week, { today: '2024-07-04' })).toMatchObject({ gaps: [] });
    expect(await list(server, week, { today: '2024-07-05' })).toMatchObject({
      serials: [1, 2],
      gaps: [expect.stringMatching(/2024-07-05: .*not published/)],
    });
  });

  test("a quarter's first day has no directory yet", async ({ expect }) => {
    const found = await list({ filings, indexedThrough: '2024-06-28' }, week, { today: '2024-07-01' });
    expect(found).toMatchObject({
      serials: [1],
      gaps: [expect.stringMatching(/2024-07-01: .*not published/)],
    });
  });

  test.for([
    ['master.20240703', [1, 3], /2024-07-03: .*HTTP 500/],
    ['QTR3/index.json', [1], /2024\/QTR3: .*HTTP 500/],
  ])('a failure of %s is a gap', async ([page, serials, gap], { expect }) => {
    const behave = ({ path }) => (path.includes(page) ? { status: 500 } : undefined);
    const found = await list({ filings, behave }, week);
    expect(found).toMatchObject({ serials, gaps: [expect.stringMatching(gap)] });
  });

  test('an index that is cut short is not taken for the whole', async ({ expect }) => {
    const faults = [{ body: 'CIK|Company Name|Form Type|Date Filed|File Name\n---\n1|FIRM 1|8-K|2024' }];
    const behave = ({ path }) => (path.includes('20240703') ? faults.pop() : undefined);
    expect((await list({ filings, behave }, week)).serials).toEqual([1, 2, 3]);
  });

  test("a business day without an index is read from the quarter's", async ({ expect }) => {
    const found = await list({ filings, daysWithoutIndex: ['2024-07-02', '2024-07-03'] }, week);
    expect(found).toMatchObject({ serials: [1, 2, 3], gaps: [] });
  });

  test('indexes that stopped long ago are a gap', async ({ expect }) => {
    const found = await list({ filings, indexedThrough: '2024-07-03' }, week);
    expect(found).toMatchObject({ gaps: [expect.stringMatching(/2024-07-05: .*stop/)] });
  });

  test('a filing that came out late is found under its date, or as a late arrival', async ({ expect }) => {
    const server = { filings: [filed(1, '2024-07-01', { indexedOn: '2024-07-02' })] };
    const day = (date, more) => list(server, { firms: null, from: date, to: date, ...more });
    expect((await day('2024-07-01')).serials).toEqual([1]);
    expect((await day('2024-07-02')).serials).toEqual([]);
    expect((await day('2024-07-02', { nightly: true })).serials).toEqual([1]);
  });

  test('EDGAR keeps federal holidays, not those of the exchange', ({ expect }) => {
    const closed = [
      '2024-10-14',
      '2023-11-10',
      '2021-06-18',
      '2021-12-31',
      '2024-11-28',
      '2024-09-02',
      '2024-05-04',
    ];
    const open = ['2024-03-29', '2020-06-19', '2024-11-29', '2024-10-07', '2024-12-31'];
    expect([...closed, ...open].filter(isEdgarOpen)).toEqual(open);
  });
});
