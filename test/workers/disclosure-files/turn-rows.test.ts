import { expect, test } from 'vitest';
import { cleanSource } from '../../../core/disclosure/clean.ts';
import { disclosureTable } from '../../../workers/disclosure-files/detail-columns.ts';
import { TurnRows } from '../../../workers/disclosure-files/turn-rows.ts';
import { readTable } from '../../../workers/tables/read-table.ts';
import { fileOf, parquet, readFiles, workbook } from '../../support/input-files.ts';

const HEADER =
  'ticker,keydevid,transcriptid,mostimportantdateutc,mostimportanttimeutc,componentorder,transcriptcomponenttypename,transcriptpersonname,speakertypename,componenttext';
const TURNS = [
  '0,Presentation Operator Message,Operator,Operator,Welcome.',
  '2,Presenter Speech,Pim Quillon,Executives,Kite sales fell.',
  '10,Question,Osk Fennimarsh,Analysts,Why?',
  '11,Answer,Pim Quillon,Executives,No wind.',
];
const TEXT = [
  'Operator: Welcome.',
  'Pim Quillon (Executives): Kite sales fell.',
  'Questions and Answers',
  'Osk Fennimarsh (Analysts): Why?',
  'Pim Quillon (Executives): No wind.',
].join('\n');
const rowsOf = (ticker, call, version, turns = TURNS) =>
  turns.map((turn) => `${ticker},${call},${version},2024-05-02,17:00:00,${turn}`);
const ROWS = rowsOf('ZZQA', 501, 100);
const CELLS = [HEADER, ...ROWS].map((row) => row.split(','));
const RECORDS = CELLS.slice(1).map((row) => Object.fromEntries(row.map((cell, at) => [CELLS[0][at], cell])));
const CALL = { ticker: 'ZZQA', time: '2024-05-02T13:00:00-04:00', form: 'earnings-call', body: TEXT };
const DRAFT = rowsOf('ZZQA', 501, 99, ['0,Presenter Speech,Pim Quillon,Executives,Kite sails fell.']);

test.each([
  ['in-order.csv', [HEADER, ...ROWS]],
  ['reversed.csv', [HEADER, ...ROWS.toReversed()]],
  ['repeated.csv', [HEADER, ...ROWS, ...ROWS]],
  ['versions.csv', [HEADER, ...DRAFT, ...ROWS, ...DRAFT]],
  ['empty-turn.csv', [HEADER, ...ROWS, ...rowsOf('ZZQA', '501.0', '100.0', ['3,Answer,Pim Quillon,,'])]],
  ['grouped.csv', [HEADER, ...DRAFT, ...rowsOf('zzqa', '5.010e2', '"2,077"')]],
  ['no-call-id.csv', [HEADER.replace('keydevid', 'other'), ...DRAFT, ...ROWS]],
  ['blank-id.csv', [HEADER, ...ROWS.map((row, at) => (at % 3 ? row : row.replace('501', '')))]],
  ['turns.jsonl', RECORDS.map((record) => JSON.stringify(record))],
  ['turns.parquet', parquet(RECORDS, { rowGroupSize: 1 })],
  ['turns.xlsx', workbook({ Turns: CELLS })],
])('the turns in %s are one call', async (name, content) => {
  expect(await readFiles({ [name]: await content })).toMatchObject({ disclosures: [CALL], problems: [] });
});

test('calls stay apart when their rows are mixed, however few can be held at once', async () => {
  const calls = [rowsOf('ZZQA', 501, 1), rowsOf('ZZQA', 502, 2), rowsOf('ZZQB', 502, 2)];
  const path = fileOf('a.csv', [HEADER, ...TURNS.flatMap((_, at) => calls.map((rows) => rows[at]))]);
  let passes = 0;
  const read = () => {
    passes++;
    return readTable(path, disclosureTable('text', {}));
  };
  const turns = new TurnRows();
  for await (const row of read()) turns.count(row);
  const found = [];
  for await (const { origin, text } of turns.calls(read, 1)) found.push([origin.at(-1), text()]);
  expect(found).toEqual(['2', '3', '4'].map((line) => [line, TEXT]));
  expect(passes).toBe(4);
});

test('a call keeps its id in every version, so that a second file cannot count it twice', async () => {
  const { disclosures } = await readFiles({ 'a.csv': [HEADER, ...DRAFT], 'b.csv': [HEADER, ...ROWS] });
  expect(disclosures[0].id).toBe(disclosures[1].id);
});

test('without ids, rows with speakers are gathered by security and time', async () => {
  const rows = [
    'id,symbol,date,speaker,role,text',
    '1,ZZQA,2024-05-02 08:00,Pim Quillon,CEO (interim),Sales fell.',
    '2,ZZQA,2024-05-02 17:00,Pim Quillon,,I resign.',
    '3,ZZQA,2024-05-02 08:00,Osk Fennimarsh,,Why?',
  ];
  expect((await readFiles({ 'a.csv': rows })).disclosures).toMatchObject([
    { id: '2', form: null, body: 'I resign.' },
    { form: 'earnings-call', body: 'Pim Quillon (CEO interim): Sales fell.\nOsk Fennimarsh: Why?' },
  ]);
  expect((await readFiles({ 'a.csv': rows }, { column: ['speaker='] })).disclosures).toHaveLength(3);
});

test('two different turns with one number are reported, with the flag that reads them', async () => {
  const files = { 'a.csv': [HEADER, ...ROWS, ...rowsOf('ZZQA', 501, 100, ['2,Answer,Pim Quillon,,Bye.'])] };
  expect(await readFiles(files)).toMatchObject({
    disclosures: [],
    problems: [expect.stringMatching(/^a.csv:2: two turns of its call have the number 2;.*--column turn=$/)],
  });
  expect((await readFiles(files, { column: ['turn='] })).disclosures[0].body).toBe(
    `${TEXT}\nPim Quillon: Bye.`,
  );
});

test('markup in one turn leaves each turn on its line', async () => {
  const { disclosures } = await readFiles({
    'a.csv': [HEADER, ...ROWS].join('\n').replace('Why?', '<b>Why?</b>'),
  });
  expect(cleanSource(disclosures[0].source).text).toBe(TEXT);
});

test('a turn without an id is reported where it could belong to either of two calls', async () => {
  const rows = [...rowsOf('ZZQA', '', 100, [TURNS[1]]), ...ROWS, ...rowsOf('ZZQA', 502, 100)];
  expect(await readFiles({ 'a.csv': [HEADER, ...rows] })).toMatchObject({
    disclosures: [CALL, CALL],
    problems: [expect.stringContaining('a.csv:2: keydevid is blank in only some turns')],
  });
});

test('a turn without a version is not taken for a draft and lost', async () => {
  expect(await readFiles({ 'a.csv': [HEADER, ROWS[0].replace('100', ''), ...ROWS.slice(1)] })).toEqual({
    disclosures: [],
    problems: [expect.stringContaining('transcriptid is blank in only some turns')],
  });
});
