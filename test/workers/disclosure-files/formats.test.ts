import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { fileOf, parquet, readFiles, workbook } from '../../support/input-files.ts';

const RECORDS = [
  { id: 'a', ticker: 'ZZQA', released_at: '2024-05-02 16:05', text: 'Sales rose 12%, said "Café Zed".' },
  { id: 'b', ticker: 'ZZQB', released_at: '2024-11-14 07:00', text: 'NaN units;\nthe CFO left \\ {[.' },
];
const EXPECTED = [
  { id: 'a', ticker: 'ZZQA', time: '2024-05-02T16:05:00-04:00', body: RECORDS[0].text },
  { id: 'b', ticker: 'ZZQB', time: '2024-11-14T07:00:00-05:00', body: RECORDS[1].text },
];
const HEADER = Object.keys(RECORDS[0]);
const ROWS = RECORDS.map(Object.values);
const quote = (cell) => `"${cell.replaceAll('"', '""')}"`;
const delimited = (separator, header = HEADER) =>
  `${[header.join(separator), ...ROWS.map((row) => row.map(quote).join(separator))].join('\n')}\n`;
const CSV = delimited(',');
const JSON_LINES = RECORDS.map((record) => JSON.stringify(record)).join('\n');
const byColumn = HEADER.map((name) => [name, { ...RECORDS.map((record) => record[name]) }]);
const dated = (zone) =>
  RECORDS.map((record, at) => ({ ...record, released_at: new Date(zone(EXPECTED[at].time)) }));
const SHEET = [HEADER, ...dated((time) => `${time.slice(0, 19)}Z`).map(Object.values)];

describe('each gives the result of the clean file', () => {
  test.each([
    ['clean.csv', CSV],
    ['tabs.tsv', delimited('\t')],
    ['tabs.csv', delimited('\t')],
    ['tabs.txt', delimited('\t')],
    ['semicolons.csv', delimited(';')],
    ['pipes.csv', delimited('|')],
    ['spaced.csv', delimited(', ')],
    ['CAPITALS.CSV', delimited(',', ['ID', 'Symbol', 'Published At', 'BODY'])],
    ['byte-order-mark.csv', `\uFEFF${CSV}`],
    ['utf-16.txt', Buffer.from(`\uFEFF${delimited('\t')}`, 'utf16le')],
    ['windows.csv', CSV.replaceAll('\n', '\r\n')],
    ['old-mac.csv', CSV.replaceAll('\n', '\r')],
    ['titled.csv', `Releases, 2024\nExported on 3 January\n\n${CSV}`],
    ['empty-rows.csv', `\n${CSV.replace('\n', '\n,,,\n\n')}\n \n`],
    ['header-again.csv', CSV.replace('\n"b"', `\n${HEADER}\n"b"`)],
    ['packed.csv.gz', gzipSync(CSV)],
    ['lines.jsonl', JSON_LINES],
    ['lines.json', JSON_LINES],
    ['lines.jsonl.gz', gzipSync(JSON_LINES)],
    ['python.jsonl', JSON_LINES.replaceAll('{"id"', '{"return": NaN, "id"')],
    ['array.json', JSON.stringify(RECORDS)],
    ['indented.json', JSON.stringify(RECORDS, null, 2)],
    ['python.json', JSON.stringify(RECORDS).replaceAll('{"id"', '{"return": NaN, "id"')],
    ['trailing-comma.json', `${JSON.stringify(RECORDS).slice(0, -1)},]`],
    ['wrapped.json', JSON.stringify({ count: 2, data: RECORDS }, null, 2)],
    ['objects.json', RECORDS.map((record) => JSON.stringify(record, null, 2)).join('\n')],
    ['pandas.json', JSON.stringify(Object.fromEntries(byColumn))],
    ['plain.xlsx', workbook({ Sheet1: SHEET })],
    ['titled.xlsx', workbook({ 'Read me': [['Our releases']], Data: [['2024'], [null], ...SHEET] })],
    ['two-sheets.xlsx', workbook({ May: SHEET.slice(0, 2), November: [HEADER, SHEET[2]] })],
    ['texts.parquet', parquet(RECORDS, { rowGroupSize: 1 })],
    ['instants.parquet', parquet(dated((time) => time))],
  ])('%s', async (name, content) => {
    expect(await readFiles({ [name]: await content })).toMatchObject({ disclosures: EXPECTED, problems: [] });
  });
});

test('--column names a column, and a missing one is told with that flag', async () => {
  const files = { 'a.csv': delimited(',', ['id', 'firm', 'released_at', 'remarks']) };
  expect((await readFiles(files)).problems).toEqual([
    expect.stringMatching(/a.csv:1: .*--column text=HEADER/),
  ]);
  const { disclosures } = await readFiles(files, { column: ['text=Remarks', 'ticker=firm'] });
  expect(disclosures).toMatchObject(EXPECTED);
  await expect(readFiles(files, { column: ['words=remarks'] })).rejects.toThrow(/NAME=HEADER/);
});

test('a file in another encoding names --encoding, which reads it', async () => {
  const row = 'ticker,date,text\nZZQA,2024-05-02,Caf\xe9 \x93sales\x94 \x80';
  const files = { 'a.csv': Buffer.from(row, 'latin1') };
  expect((await readFiles(files)).problems).toEqual([expect.stringContaining('--encoding windows-1252')]);
  expect((await readFiles(files, { encoding: 'windows-1252' })).disclosures[0].body).toBe('Café “sales” €');
});

test('forms, items and tickers are read in their usual spellings', async () => {
  const { disclosures } = await readFiles({
    'a.csv': [
      'ticker,date,form,items,cik,text',
      '$zzqa,2024-05-02,Form 8k,"Item 2.02,9.01",0000001750,One.',
      'NA,2024-05-02,8-K/A,2.0200,"1,750",Two.',
      'nan,2024-05-02,Earnings Call,,1750.0,Three.',
    ],
  });
  expect(disclosures).toMatchObject([
    { ticker: 'ZZQA', form: '8-K', items: ['2.02', '9.01'], cik: 1750 },
    { ticker: 'NA', form: '8-K/A', items: ['2.02'], cik: 1750, flags: ['date_only', 'amendment'] },
    { ticker: null, form: 'earnings-call', items: [], cik: 1750 },
  ]);
});

test("a transcript column makes a row a call, and may list the speakers' turns", async () => {
  const transcript = [{ speaker: 'Operator', text: 'Welcome.' }, 'Thank you.'];
  const row = { symbol: 'ZZQA', date: '2024-05-02 08:00', transcript };
  expect((await readFiles({ 'calls.jsonl': JSON.stringify(row) })).disclosures).toMatchObject([
    { form: 'earnings-call', body: 'Operator: Welcome.\nThank you.' },
  ]);
});

test('a row may bring its own return', async () => {
  const { disclosures, problems } = await readFiles({
    'a.csv': [
      'ticker;released_at;return;return_date;text',
      'ZZQA;2024-05-02 16:05;0,0125;06.05.2024;Dated.',
      'ZZQA;2024-05-02 16:05;-2%;;Undated.',
      'ZZQA;2024-05-02 16:05;NA;14.05.2024;Unknown.',
      'ZZQA;2024-05-02 16:05;0,01;2024-05-01;Early.',
      'ZZQA;2024-05-02 16:05;-2,5;2024-05-03;In percent.',
      'ZZQA;2024-05-02 16:05;-99;2024-05-03;A code for no return.',
    ],
  });
  expect(disclosures.map((disclosure) => disclosure.ownReturn)).toEqual([
    { date: '2024-05-06', value: 0.0125 },
    { date: '2024-05-03', value: -0.02 },
    { date: '2024-05-14', value: null },
    { date: '2024-05-03', value: -2.5 },
    { date: '2024-05-03', value: null },
  ]);
  expect(problems).toEqual([expect.stringMatching(/^a.csv:5: .*before its release/)]);
});

describe('a folder of documents', () => {
  const DOCUMENTS = { '2024/a.txt': 'Sales rose.', 'b.html.gz': gzipSync('<p>Sales fell.</p>') };

  test('takes tickers and times from its manifest', async () => {
    const manifest = ['File,Ticker,Date', '2024\\a.txt,ZZQA,2024-05-02 16:05', 'b.html.gz,ZZQB,2024-05-03'];
    const files = { ...DOCUMENTS, 'manifest.csv': [...manifest, 'lost.txt,ZZQC,2024-05-03'], 'c.txt': 'Hm.' };
    expect(await readFiles({ ...files, '.DS_Store': '\0', 'deck.pdf': '%PDF-' })).toMatchObject({
      disclosures: [
        { ticker: 'ZZQA', time: '2024-05-02T16:05:00-04:00', source: { format: 'text' } },
        { ticker: 'ZZQB', time: '2024-05-03T23:59:59-04:00', source: { format: 'html' } },
      ],
      problems: [
        expect.stringMatching(/^manifest.csv:4: File "lost.txt" is not among the input/),
        expect.stringMatching(/^c.txt: it has no release time.*--released-at/),
        expect.stringMatching(/^deck.pdf: the PDF is damaged/),
      ],
    });
  });

  test('or from a --manifest elsewhere, which must be usable', async () => {
    const manifest = fileOf('list.csv', ['path;symbol;date', 'A.TXT;ZZQA;14.05.2024']);
    expect((await readFiles(DOCUMENTS, { manifest })).disclosures).toMatchObject([{ ticker: 'ZZQA' }]);
    const unusable = { manifest: fileOf('list.csv', ['symbol,date', 'ZZQA,2024-05-14']) };
    await expect(readFiles(DOCUMENTS, unusable)).rejects.toThrow(/manifest cannot be used.*no column "file"/);
  });

  test('or from the flags', async () => {
    const flags = { ticker: 'zzqa', releasedAt: 'May 2, 2024 8:00 am ET', form: 'transcript' };
    const each = { ticker: 'ZZQA', time: '2024-05-02T08:00:00-04:00', form: 'earnings-call' };
    expect(await readFiles(DOCUMENTS, flags)).toMatchObject({ disclosures: [each, each], problems: [] });
  });

  test('gives a text the same id however it was saved', async () => {
    const files = { 'a.txt': 'Café rose.', 'b.txt': 'Cafe\u0301\u00a0rose. \r\n', 'c.txt': 'Café fell.' };
    const [a, b, c] = (await readFiles(files, { releasedAt: '2024-05-02' })).disclosures;
    expect([b.id === a.id, c.id === a.id]).toEqual([true, false]);
  });
});

test.each([
  ['ZZQA, 2024-05-02,"Up, then down.", a', 'Up, then down.'],
  ['"ZZQA","2024-05-02","Up,""then"" down.",a', 'Up,"then" down.'],
  ['ZZQA, 2024-05-02,"Up,\nthen down,", a', 'Up,\nthen down,'],
  ['ZZQA, 2024-05-02, Up 1,200 and 5" wide, a', 'Up 1,200 and 5" wide'],
])('where a space follows each comma, it may be missing beside a quoted cell: %j', async (row, body) => {
  expect(await readFiles({ 'a.csv': ['ticker, date, text, id', row] })).toMatchObject({
    disclosures: [{ ticker: 'ZZQA', body, id: 'a' }],
    problems: [],
  });
});
