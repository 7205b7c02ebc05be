import { randomBytes } from 'node:crypto';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { strFromU8, strToU8, unzipSync, zipSync } from 'fflate';
import { describe, expect, test } from 'vitest';
import { fingerprintInputs, listInputs } from '../../../workers/disclosure-files/list-inputs.ts';
import { LIMITS } from '../../../workers/tables/limits.ts';
import { folderOf, readFiles, workbook } from '../../support/input-files.ts';

const HEADER = 'id,ticker,date,text';
const record = (id) => JSON.stringify({ id, ticker: 'A', date: '2024-05-02', text: 'Fine.' });

async function expectRead(files, ids, problems) {
  const read = await readFiles(files);
  expect(read.problems).toEqual(problems.map((problem) => expect.stringMatching(problem)));
  expect(read.disclosures.map(({ id }) => id)).toEqual(ids);
}

test('each bad row of a CSV is told by file, row and cause, and the good rows load', async () => {
  const rows = [
    HEADER,
    '1,A,2024-05-02,"Two\nlines."',
    '2,A,someday,Text.',
    '3,A,2024-05-02,',
    '4,A,2024-05-02,Sales rose, and so did costs.',
    '5,A',
    '6,A,2024-05-02,"Never closed.',
    '7,A,2024-05-02,"Fine."',
    '8,Acme Holdings (Delaware),2024-05-02,Text.',
    '9,A,,Text.',
  ];
  await expectRead(
    { 'a.csv': rows },
    ['1', '7'],
    [
      /^a.csv:3: date "someday" is not a date/,
      /^a.csv:4: text is empty/,
      /^a.csv:5: the header has 4 cells and this row has 5; put quotes/,
      /^a.csv:6: the header has 4 cells and this row has 2/,
      /^a.csv:7: a quoted cell is not closed/,
      /^a.csv:9: ticker .* is not a ticker/,
      /^a.csv:10: it has no release time/,
    ],
  );
});

test('a bad line of JSON Lines, or element of a JSON array, costs no other', async () => {
  const values = [record('1'), '{"id": oops}', '7', '{"id": "4"}', record('5')];
  const causes = ['it is not valid JSON', 'it is not a JSON object', 'there is no column "text"'];
  await expectRead(
    { 'a.jsonl': values },
    ['1', '5'],
    causes.map((cause, at) => `^a.jsonl:${at + 2}: ${cause}`),
  );
  await expectRead(
    { 'a.json': `[${values.join(',\n')}]` },
    ['1', '5'],
    causes.map((cause, at) => `^a.json:${at + 2} \\(record ${at + 2}\\): ${cause}`),
  );
});

test('a file that was cut off gives its rows and says where it ends', async () => {
  await expectRead(
    { 'a.json': `[${record('1')},\n${record('2').slice(0, 20)}` },
    ['1'],
    [/nothing after a.json:1 .* was read: the JSON from line 2 on is cut off/],
  );
  await expectRead({ 'a.json': `[${record('1')},\n` }, ['1'], [/cut off/]);
});

test('a sheet of data without a header is told, and so is a text that Excel has cut', async () => {
  const row = (id, text) => [id, 'A', '2024-05-02', text];
  const sheets = {
    One: [HEADER.split(','), row('1', 'Fine.'), row('2', 'x'.repeat(32_767))],
    Two: [row('3', 'Lost.')],
  };
  await expectRead(
    { 'a.xlsx': await workbook(sheets) },
    ['1'],
    [/^a.xlsx:3 \(sheet One\): .*where Excel cuts text/, /^a.xlsx:1 \(sheet Two\): there is no column/],
  );
});

test.each([
  ['empty.csv', '', 'it has no rows'],
  ['header.csv', HEADER, 'it has no rows'],
  ['notes.csv', 'Nothing here', 'there is no column "text"'],
  ['twice.csv', `${HEADER},Text\n1,A,2024-05-02,x,y`, 'two columns are called "text"'],
  ['empty.txt', ' \n', 'it is empty'],
  ['cut.csv.gz', gzipSync(`${HEADER}\n`.repeat(99)).subarray(0, 20), 'the gzip data is damaged'],
  ['cut.parquet', 'PAR1 and no more', 'not a readable Parquet file'],
  ['archive.xlsx', zipSync({ 'a.txt': new Uint8Array(1) }), 'not a readable xlsx workbook'],
  ['old.xls', Buffer.from('d0cf11e0', 'hex'), 'save it as xlsx or CSV'],
])('%s is named with its cause, and the next file is read', async (name, content, cause) => {
  await expectRead({ [name]: content, 'z.jsonl': record('1') }, ['1'], [`^${name}.*${cause}`]);
});

test('a wrong path is refused before anything is read; a broken link or a loop is not fatal', async () => {
  const folder = folderOf({ 'a.jsonl': record('1') });
  await expect(listInputs([folder, join(folder, 'b.csv')])).rejects.toThrow(/b.csv: no such file/);
  symlinkSync(join(folder, 'gone'), join(folder, 'broken'));
  symlinkSync(folder, join(folder, 'loop'));
  expect(await listInputs([folder])).toMatchObject([{ bytes: 58 }, { problem: 'no such file or directory' }]);
});

test('the fingerprint follows the files and the flags that change how they are read', async () => {
  const files = await listInputs([folderOf({ 'a.jsonl': record('1') })]);
  const [plain, same, other] = await Promise.all(
    [{}, { out: 'elsewhere' }, { dateOrder: 'dmy' }].map((flags) => fingerprintInputs(files, flags)),
  );
  expect([same[0] === plain[0], other[0] === plain[0]]).toEqual([true, false]);
});

describe('input past a limit is refused', () => {
  const repeated = (text, times) => Buffer.concat(Array(times).fill(gzipSync(text)));
  const MEGABYTE = 'x'.repeat(1e6);

  test('a row that never ends', async () => {
    const endless = repeated(MEGABYTE, 60);
    const starting = (text) => Buffer.concat([gzipSync(text), endless]);
    await expectRead(
      { 'a.csv.gz': starting(`${HEADER}\n1,A,2024-05-02,"`), 'b.jsonl.gz': starting('{"text": "') },
      [],
      [/row 2 is longer than 50,000,000 characters/, /line 1 is longer than 50,000,000 characters/],
    );
  });

  test('gzip that unpacks to far more than any text', async () => {
    await expectRead({ 'a.html.gz': repeated(MEGABYTE, 5000) }, [], [/unpacks to over 200 times its size/]);
  });

  test('a workbook that unpacks to too much', async () => {
    const bytes = Buffer.from(zipSync({ 'sheet.xml': randomBytes(600_000) }));
    const UNPACKED_SIZE = 24;
    bytes.writeUInt32LE(LIMITS.documentBytes + 1, bytes.lastIndexOf('PK\x01\x02') + UNPACKED_SIZE);
    await expectRead({ 'a.xlsx': bytes }, [], [/it holds over 500 MB/]);
  });

  test('a workbook with a stray value in its farthest cell', async () => {
    const parts = unzipSync(await workbook({ One: [['id']] }));
    const name = 'xl/worksheets/sheet1.xml';
    const stray = '<row r="1048576"><c r="XFD1048576"><v>1</v></c></row>';
    parts[name] = strToU8(strFromU8(parts[name]).replace('</sheetData>', `${stray}</sheetData>`));
    await expectRead({ 'a.xlsx': zipSync(parts) }, [], [/span over 50,000,000 cells/]);
  });

  test('nesting, of JSON or of folders', async () => {
    const files = { 'a.json': '['.repeat(1e6), [`${'d/'.repeat(70)}a.txt`]: 'Deep.' };
    await expectRead(files, [], [/values nest over 64 deep/, /folders nest over 64 deep/]);
  });
});
