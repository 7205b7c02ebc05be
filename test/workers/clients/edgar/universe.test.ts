import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { afterAll, expect, test } from 'vitest';
import writeWorkbook from 'write-excel-file/node';
import { EdgarClient } from '../../../../workers/clients/edgar/client.ts';
import { identifyFirms } from '../../../../workers/clients/edgar/universe.ts';
import { TickerMap } from '../../../../workers/disclosure-files/ticker-map.ts';
import { startEdgarServer } from '../../../support/edgar-server.ts';
import { memoryGate } from '../../../support/gate.ts';

const folder = mkdtempSync(join(tmpdir(), 'universe-'));
const server = await startEdgarServer({
  firms: [
    { cik: 1, tickers: ['NEW', 'Q-PA'] },
    { cik: 2, ticker: 'OLD' },
    { cik: 3, tickers: ['DUO-B', 'DUO-A'] },
    { cik: 4, ticker: 'TIC' },
  ],
});
afterAll(() => {
  server.close();
  rmSync(folder, { recursive: true });
});

const client = new EdgarClient({ contact: 'desk@example.com', gate: memoryGate(), url: server.url });
const firm = (cik, ticker = null, from = null, to = null) => ({ cik, ticker, from, to });
const find = (asked) =>
  identifyFirms(client, { map: new TickerMap(), ...asked }, {}, new AbortController().signal);
function saved(content) {
  const path = join(folder, 'universe.txt');
  writeFileSync(path, content);
  return path;
}

test("tickers are found in the SEC's list in any spelling, each once", async () => {
  expect(await find({ tickers: ['new', ' duo.b', 'NEW', 'GONE'], ciks: [9] })).toEqual({
    firms: [firm(1, 'NEW'), firm(3, 'DUO.B'), firm(9)],
    unknown: ['GONE'],
  });
});

test("the user's map beats the SEC's list, within the dates of membership", async () => {
  const holders = [firm(1, 'OLD', null, '2022-06-08'), firm(2, 'OLD', '2023-01-03')];
  const map = new TickerMap(holders);
  server.requests.length = 0;
  expect((await find({ tickers: ['OLD'], map })).firms).toEqual(holders);
  const universe = saved('ticker,from,to\nOLD,2019-01-01,2022-12-31\n');
  expect((await find({ universe, map })).firms).toEqual([firm(1, 'OLD', '2019-01-01', '2022-06-08')]);
  expect(server.requests).toEqual([]);
});

test.each([
  ['a line each', 'NEW\nTIC\nOLD\n'],
  ['comments and blank lines', '\ufeff# Holdings, May\r\nnew\r\n\r\nTIC # small\r\nOLD,\r\n'],
  ['one line', 'NEW, TIC, OLD'],
  ['a JSON list', '[\n  "NEW",\n  "TIC",\n  "OLD"\n]'],
  ['UTF-16', Buffer.from('\ufeffNEW\nTIC\nOLD', 'utf16le')],
  ['gzip', gzipSync('NEW\nTIC\nOLD')],
  ['a header', 'Tickers\nNEW\nTIC\nOLD'],
  ['a title and names', 'Holdings\nName;Ticker Symbol\nNew Inc;NEW\nTic Inc;TIC\nOld Inc;OLD'],
  ['JSON Lines', '{"symbol":"NEW"}\n{"symbol":"TIC"}\n{"symbol":"OLD"}'],
])('a universe may be saved with %s', async (_, content) => {
  expect(await find({ universe: saved(content) })).toEqual({
    firms: [firm(1, 'NEW'), firm(4, 'TIC'), firm(2, 'OLD')],
    unknown: [],
  });
});

test('a universe may be a workbook, and a CIK beats the ticker beside it', async () => {
  const universe = join(folder, 'universe.xlsx');
  const rows = [
    ['CIK', 'Symbol', 'Date added', 'Removed'],
    [1, 'OLD', '2019-01-01', '2020-06-30'],
    [null, 'TIC', '2021-01-01', null],
  ];
  await writeWorkbook(rows).toFile(universe);
  expect((await find({ universe })).firms).toEqual([
    firm(1, 'OLD', '2019-01-01', '2020-06-30'),
    firm(4, 'TIC', '2021-01-01'),
  ]);
});

test('a bare list may hold CIKs', async () => {
  expect((await find({ universe: saved('0000000002\n7\n') })).firms).toEqual([firm(2), firm(7)]);
});

test.each([
  ['', /names no firm/],
  ['NEW\nOld Holdings Inc\n', /universe.txt:2: "Old Holdings Inc" is not one ticker/],
  ['Company,Code\nNew Inc,NEW\n', /there is no column "ticker"/],
  ['ticker,from,to\nNEW,2020-01-01,2019-01-01\n', /universe.txt:2: .*is before 2020-01-01/],
  ['ticker,from\nNEW,03/04/2024\n', /--date-order/],
])('the universe %j is refused with its cause', async (content, message) => {
  await expect(find({ universe: saved(content) })).rejects.toMatchObject({
    name: 'InputError',
    message: expect.stringMatching(message),
  });
});

test('a universe that is not there is named', async () => {
  await expect(find({ universe: join(folder, 'none.csv') })).rejects.toThrow(/none.csv: no such file/);
});
