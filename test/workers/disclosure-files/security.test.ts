import { expect, test } from 'vitest';
import { readSubmission } from '../../../core/disclosure/submission.ts';
import { filingOf } from '../../../workers/disclosure-files/filing.ts';
import { readTickerMap } from '../../../workers/disclosure-files/ticker-map.ts';
import { readPrices } from '../../../workers/price-files/read-prices.ts';
import { fileOf, filingText, readFiles } from '../../support/input-files.ts';

const MAP = ['CIK,Ticker,From,To', '1,Q-PA,,', '1,OLD,,2022-04-29', '1,NEW,2022-05-02,', '2,OLD,2023-01-03,'];
const common = (symbol) => ['Common Stock', symbol];
const filing = (options, clues) => filingOf(readSubmission(Buffer.from(filingText(options))), clues);
const mapOf = (rows) => readTickerMap(fileOf('map.csv', rows), {});

/** Firm 1 gains 10% on 4 May of each year, and firm 2 loses 10%. */
function pricesOf(tickerOf) {
  const rows = [1, 2].flatMap((cik) =>
    [2021, 2022, 2023].flatMap((year) => {
      const ticker = tickerOf(cik, year);
      return [`${ticker},${year}-05-03,100`, `${ticker},${year}-05-04,${cik === 1 ? 110 : 90}`];
    }),
  );
  return readPrices({ prices: [fileOf('prices.csv', ['ticker,date,adj_close', ...rows])] });
}

test.each([
  ["today's ticker", (cik) => (cik === 1 ? 'NEW' : 'OLD')],
  [
    "each day's ticker",
    (cik, year) => ({ 2021: ['OLD', 'EX'], 2022: ['NEW', 'EX'], 2023: ['NEW', 'OLD'] })[year][cik - 1],
  ],
])('each filing gets the return of its own firm from prices kept under %s', async (_, tickerOf) => {
  const [map, book] = [await mapOf(MAP), await pricesOf(tickerOf)];
  const reaction = (cik, year, clues, cover = []) =>
    book.outcomesOf(filing({ ciks: [cik], accepted: `${year}0504070000`, cover }, clues)).reaction;
  expect(reaction(1, 2021, { map }).value).toBeCloseTo(0.1);
  expect(reaction(1, 2023, { map }).value).toBeCloseTo(0.1);
  expect(reaction(2, 2023, { map }).value).toBeCloseTo(-0.1);
  expect(reaction(1, 2021, { folder: 'NEW' }, [common('OLD')]).value).toBeCloseTo(0.1);
  expect(reaction(2, 2021, { map, folder: 'OLD' })).toMatchObject({ value: null, reason: 'no_ticker' });
  expect(reaction(3, 2023, { map })).toMatchObject({ value: null, reason: 'no_ticker' });
});

test("a renamed firm never borrows the prices of its old ticker's next holder", async () => {
  const rows = ['OLD,2021-05-03,100', 'OLD,2021-05-04,90', 'OLD,2023-05-03,90', 'NEW,2023-05-03,50'];
  const book = await readPrices({ prices: [fileOf('prices.csv', ['ticker,date,close', ...rows])] });
  const renamed = filing({ accepted: '20210504070000' }, { map: await mapOf(MAP) });
  expect(renamed).toMatchObject({ ticker: 'NEW', tickerThen: 'OLD' });
  expect(book.outcomesOf(renamed).reaction).toMatchObject({ value: null, reason: 'missing_price' });
});

test('the order is the manifest, the map, the cover, the folder, the SEC and --ticker', async () => {
  const cover = [['5% Preferred Stock', 'COVP'], ['2% Notes due 2030', 'COV30'], common('COV')];
  const map = await mapOf(['cik,ticker', '1,MAP']);
  const secTickersOf = () => ['SEC-PB', 'SEC'];
  expect([
    filing({ cover }, { given: 'MINE', map }),
    filing({ cover }, { map, folder: 'COV' }),
    filing({ cover }, { fallback: 'FLAG' }),
    filing({}, { folder: 'DIR', secTickersOf }),
    filing({}, { secTickersOf, fallback: 'FLAG' }),
    filing({}, { fallback: 'FLAG' }),
  ]).toMatchObject([
    { ticker: 'MINE', tickerSource: 'row' },
    { ticker: 'MAP', tickerSource: 'map' },
    { ticker: 'COV', tickerSource: 'cover' },
    { ticker: 'DIR', tickerSource: 'folder' },
    { ticker: 'SEC', tickerSource: 'sec' },
    { ticker: 'FLAG', tickerSource: 'row' },
  ]);
});

test('a joint filing goes to the listed firm, in either order', async () => {
  const map = await mapOf(['cik,ticker', '7,PAR']);
  for (const ciks of [
    [7, 3],
    [3, 7],
  ])
    expect(filing({ ciks }, { map })).toMatchObject({ cik: 7, ticker: 'PAR' });
});

test("a downloader's folder names the ticker, chooses the class, and holds each filing once", async () => {
  expect(
    await readFiles({
      'ZZA/8-K/0099900001-24-000001/full-submission.txt': filingText({}),
      'ZZA/8-K/0099900001-24-000001/primary-document.html': '<p>A copy.</p>',
      'ZZB-B/8-K/0099900001-24-000002/full-submission.txt': filingText({
        serial: 2,
        cover: [common('ZZB.A'), common('ZZB.B')],
      }),
    }),
  ).toMatchObject({
    disclosures: [
      { id: '0099900001-24-000001', ticker: 'ZZA', tickerSource: 'folder' },
      { id: '0099900001-24-000002', ticker: 'ZZB-B', tickerSource: 'cover' },
    ],
    problems: [],
  });
});

test("a table's CIKs go through the map, which may be the SEC's list", async () => {
  const files = { 'a.csv': ['cik,date,text', '1,2021-05-04,x', '2,2021-05-04,y'] };
  expect((await readFiles(files, { tickerMap: fileOf('map.csv', MAP) })).disclosures).toMatchObject([
    { ticker: 'NEW', tickerThen: 'OLD', tickerSource: 'map' },
    { ticker: null },
  ]);
  const tickerMap = fileOf('list.json', JSON.stringify({ 0: { cik_str: 2, ticker: 'TWO', title: 'Two' } }));
  expect((await readFiles(files, { tickerMap })).disclosures[1].ticker).toBe('TWO');
});

test('one bad row refuses the map', async () => {
  await expect(mapOf([...MAP, '3,XYZ,2024-01-01,2023-01-01'])).rejects.toThrow(/map.csv:6: To .* is before/);
});
