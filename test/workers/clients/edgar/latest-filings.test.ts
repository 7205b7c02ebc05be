import { expect, onTestFinished, test } from 'vitest';
import { formatNewYork } from '../../../../core/market/time.ts';
import { EdgarClient } from '../../../../workers/clients/edgar/client.ts';
import { latestFilings } from '../../../../workers/clients/edgar/latest-filings.ts';
import { parseFeedPage } from '../../../../workers/clients/edgar/replies.ts';
import { errorPage, startEdgarServer } from '../../../support/edgar-server.ts';
import { memoryGate } from '../../../support/gate.ts';
import { entriesOf, feedOf, feedPage } from '../../../support/latest-filings.ts';

const { signal } = new AbortController();
const NOON = Date.parse('2024-05-07T12:00:00-04:00');
const MINUTE = 60_000;

/** Accepted that many steps before noon. */
function filingAt(steps, stepMs = MINUTE) {
  const acceptedAt = formatNewYork(NOON - steps * stepMs)
    .slice(0, 19)
    .replace(/\D/g, '');
  const accession = `0000000001-24-${String(steps + 1000).padStart(6, '0')}`;
  const filers = [{ cik: 1, name: 'SOCIÉTÉ (0000000009) &amp; FILS' }];
  return { accession, acceptedAt, filers, form: '8-K', items: ['2.02', '9.01'], filedOn: '2024-05-07' };
}
const filingsOf = (count, stepMs) => Array.from({ length: count }, (_, steps) => filingAt(steps, stepMs));

async function edgarWith(behave, gate = memoryGate()) {
  const edgar = await startEdgarServer({ behave });
  onTestFinished(edgar.close);
  const client = new EdgarClient({ contact: 'Desk desk@example.com', url: edgar.url, gate });
  async function read(query) {
    const pages = [];
    for await (const page of latestFilings(client, { form: '8-K', sweeps: false, ...query }, signal))
      pages.push(page);
    const found = new Set(pages.flatMap(({ entries }) => entries.map(({ accession }) => accession)));
    return { found, pages: pages.length, fallsShort: pages.some((page) => page.fallsShort) };
  }
  return { edgar, client, read };
}

test('an entry gives its filer, items and time, and one that is broken hides no other', () => {
  const [entry] = entriesOf(filingAt(0));
  const broken = [entry.replace('-04:00', ''), entry.replace('(0000000001)', '(1)'), '<entry/>'];
  expect(parseFeedPage(feedOf([...broken, entry]))).toEqual({
    unreadable: 3,
    entries: [
      {
        accession: '0000000001-24-001000',
        cik: 1,
        form: '8-K',
        filedOn: '2024-05-07',
        items: ['2.02', '9.01'],
        acceptedAt: NOON,
      },
    ],
  });
  expect(parseFeedPage(feedOf(entriesOf({ ...filingAt(0), items: [] }))).entries[0].items).toBeNull();
});

test('nothing is lost while entries arrive and are withdrawn between pages', async () => {
  const filings = filingsOf(400);
  const { read } = await edgarWith(({ query }) => {
    if (query.start === '90') filings.push(...Array.from({ length: 30 }, (_, at) => filingAt(-1 - at)));
    if (query.start === '180') filings.splice(0, 8);
    return feedPage(filings, query);
  });
  const wanted = filings.slice(0, 250).map(({ accession }) => accession);
  const { found, pages } = await read({ after: NOON - 250 * MINUTE });
  expect(wanted.filter((accession) => !found.has(accession))).toEqual([]);
  expect(pages).toBe(4);
});

test('a quiet poll costs one page, and a sweep reads back to the previous evening', async () => {
  const filings = filingsOf(400, 5 * MINUTE);
  const { read } = await edgarWith(({ query }) => feedPage(filings, query));
  expect((await read({ after: NOON })).pages).toBe(1);
  expect(await read({ after: NOON, sweeps: true })).toMatchObject({ pages: 3, fallsShort: false });
});

test('after long downtime the feed is read to its end and never past it', async () => {
  const entries = filingsOf(5200, 1000).flatMap(entriesOf);
  const { edgar, read } = await edgarWith(({ query: { start } }) =>
    start > 5000 ? { status: 503 } : { body: feedOf(entries.slice(Number(start), Number(start) + 100)) },
  );
  const { found, fallsShort } = await read({ after: NOON - 7 * 1440 * MINUTE });
  expect([found.size, fallsShort]).toEqual([5100, true]);
  expect(edgar.requests.filter(({ status }) => status !== 200)).toEqual([]);
});

test.each([
  ['an error page', errorPage('Under maintenance', 200), 'Under maintenance'],
  ['an empty body', { body: '' }, 'an empty body'],
  ['a feed that is cut', { body: feedOf(entriesOf(filingAt(0))).subarray(0, -9) }, 'something other than'],
  ['a 503 at its head', { status: 503 }, 'HTTP 503'],
  ['a 404', { status: 404 }, 'has no feed'],
])('%s is no empty feed', async (_, reply, cause) => {
  const { read } = await edgarWith(() => reply);
  await expect(read({ after: null })).rejects.toThrow(cause);
});

test("a polled filing's download passes those that wait for the rate limit", async () => {
  const waiting = [];
  const gate = { turn: () => new Promise((resolve) => waiting.push(resolve)) };
  const { edgar, client } = await edgarWith(undefined, gate);
  const ask = (cik, isUrgent) =>
    client.submission({ cik, accession: '0000000001-24-000001', isUrgent }, signal).catch(() => {});
  const [first] = [ask(1), ask(2), ask(3)];
  const urgent = ask(4, true);
  await expect.poll(() => waiting.length).toBe(2);
  for (const grant of waiting.splice(0)) grant();
  await Promise.all([first, urgent]);
  expect(edgar.requests.map(({ path }) => path.split('/')[4]).sort()).toEqual(['1', '4']);
});
