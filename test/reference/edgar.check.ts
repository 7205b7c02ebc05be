import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { returnsOfBars } from '../../core/market/daily-returns.ts';
import { addDays, isEdgarOpen } from '../../workers/clients/edgar/business-days.ts';
import { EdgarClient } from '../../workers/clients/edgar/client.ts';
import { listFilings } from '../../workers/clients/edgar/list-filings.ts';
import {
  parseDirectory,
  parseFeedPage,
  parseFirmHistory,
  parseMasterIndex,
} from '../../workers/clients/edgar/replies.ts';
import { identifyFirms } from '../../workers/clients/edgar/universe.ts';
import { openProvider } from '../../workers/clients/prices/provider.ts';
import { TickerMap } from '../../workers/disclosure-files/ticker-map.ts';
import { memoryGate } from '../support/gate.ts';
import { startLoggingServer } from '../support/logging-server.ts';

const { signal } = new AbortController();
const data = (...parts) => join(process.env.REFERENCE_DATA, 'edgar', ...parts);
const read = (...parts) => readFileSync(data(...parts));
const nameIn = (path) => path.split('/').at(-1);

async function serving(bodyOf) {
  const server = await startLoggingServer({}, ({ path }) => ({ body: bodyOf(path) }));
  onTestFinished(server.close);
  const options = { url: server.url, gate: memoryGate() };
  return { options, client: new EdgarClient({ contact: 'desk@example.com', ...options }) };
}

test('every whole submission is taken, and none that is cut short', async () => {
  const names = readdirSync(data('whole-submissions'));
  let share = 1;
  const { client } = await serving((path) => {
    const bytes = read('whole-submissions', nameIn(path));
    // Some of the files hold their filing twice.
    return share === 1 ? bytes : bytes.subarray(0, bytes.indexOf('</SEC-DOCUMENT>') * share);
  });
  expect(names).toHaveLength(45);
  for (const name of names) {
    const filing = { cik: 1, accession: name.replace('.txt', '') };
    share = 1;
    expect((await client.submission(filing, signal)).accession).toBe(filing.accession);
    for (share of [0.01, 0.5, 0.99]) {
      await expect(client.submission(filing, signal)).rejects.toMatchObject({ name: 'Error' });
    }
  }
});

test("every firm's history is read in full, on days when EDGAR was open", () => {
  const names = readdirSync(data('submissions-json'), { recursive: true }).filter((name) =>
    /(?:\d{10}|submission)\.json$/.test(name),
  );
  expect(names).toHaveLength(7);
  for (const name of names) {
    const { cik, filings } = JSON.parse(read('submissions-json', name));
    const { recent, olderPages } = parseFirmHistory(read('submissions-json', name), Number(cik));
    expect(recent.map(({ accession }) => accession)).toEqual(filings.recent.accessionNumber);
    expect(filings.files).toMatchObject(olderPages);
    expect(recent.filter(({ form, filedOn }) => form === '8-K' && !isEdgarOpen(filedOn))).toEqual([]);
  }
});

test("Apple's 8-Ks are listed back to the 1990s, and its results under either numbering", async () => {
  const { client } = await serving((path) => read('submissions-json', 'jadchaar', nameIn(path)));
  const firms = [{ cik: 320193, ticker: 'AAPL', from: null, to: null }];
  const query = { firms, from: '1993-01-01', to: '2023-12-31', forms: ['8-K'], items: [] };
  const all = await listFilings(client, query, { today: '2024-01-01', signal });
  expect(all).toMatchObject({ filings: { length: 209 }, gaps: [] });
  const results = await listFilings(client, { ...query, items: ['2.02'] }, { today: '2024-01-01', signal });
  const inYear = (year) => results.filings.filter(({ filedOn }) => filedOn.startsWith(year)).length;
  for (const year of ['2004', '2012', '2022']) expect(inYear(year)).toBeGreaterThanOrEqual(4);
});

test("the SEC's list gives firms for tickers", async () => {
  const { client } = await serving(() => read('company_tickers.json'));
  const asked = { tickers: ['aapl', 'BRK.B', 'TWTR'], map: new TickerMap() };
  expect(await identifyFirms(client, asked, {}, signal)).toMatchObject({
    firms: [{ cik: 320193 }, { cik: 1067983 }],
    unknown: ['TWTR'],
  });
});

test.each(['master.20181231.idx', 'master.idx'])('every row of %s is read', (name) => {
  const rows = parseMasterIndex(read('index', name));
  expect(rows.map(({ accession }) => `${accession}.txt`)).toEqual(
    String(read('index', name)).match(/[\d-]+\.txt/g),
  );
  expect(rows.filter(({ filedOn }) => !/^(?:2018|1993)-\d\d-\d\d$/.test(filedOn))).toEqual([]);
});

test("a quarter's directory has an index for exactly the days when EDGAR was open", () => {
  const names = parseDirectory(read('index', 'daily-index-qtr.json')).filter((name) =>
    name.startsWith('master'),
  );
  const days = Array.from({ length: 90 }, (_, at) => addDays('2023-01-01', at)).filter(isEdgarOpen);
  expect(names).toEqual(days.map((day) => `master.${day.replaceAll('-', '')}.idx`));
});

test("Tiingo's reply gives the sessions' own dates", async () => {
  const { options } = await serving(() => read('..', 'price-formats', 'tiingo_GOOGL.json'));
  const provider = openProvider({ name: 'tiingo', token: 'token', ...options });
  const [first, second] = returnsOfBars(await provider.bars('GOOGL', '2015-01-01', '2015-01-31', signal));
  expect([first.date, second.date]).toEqual(['2015-01-02', '2015-01-05']);
  expect(second.closeToClose).toBeCloseTo(-0.019, 3);
});

test('every entry of the latest filings is read, with the items of each 8-K', () => {
  const pages = [1, 2].map((page) => parseFeedPage(read('atom', `getcurrent-${page}.xml`)));
  expect(pages.map(({ entries, unreadable }) => [entries.length, unreadable])).toEqual([
    [100, 0],
    [100, 0],
  ]);
  const reports = pages.flatMap(({ entries }) => entries.filter(({ form }) => form === '8-K'));
  expect(reports.filter(({ items }) => items?.length > 0)).toHaveLength(44);
  expect(reports[0]).toMatchObject({
    items: ['2.01', '3.03', '5.01', '5.02', '9.01'],
    acceptedAt: Date.parse('2025-12-12T12:54:00Z'),
  });
});
