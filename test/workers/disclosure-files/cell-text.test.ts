import { expect, test } from 'vitest';
import { parquet, readFiles } from '../../support/input-files.ts';

const WHEN = { ticker: 'ZZQA', date: '2024-05-02' };
const json = (fields) => ({ 'a.json': JSON.stringify({ ...WHEN, ...fields }) });
const FILING = {
  cik: '99900001',
  filing_type: '8-K',
  filing_date: '2024-05-02',
  'item_1.01': '',
  'item_2.05': 'The kite works will close.',
  'item_5.02': 'The treasurer left.',
};

test.each([
  ['a.json', JSON.stringify(FILING, null, 4)],
  ['a.txt', JSON.stringify(FILING, null, 4)],
  ['list.txt', `\uFEFF${JSON.stringify([FILING])}`],
  ['a.csv', [Object.keys(FILING).join(), Object.values(FILING).join()]],
  ['a.parquet', parquet([FILING])],
])('the items of a filing in %s are one text', async (name, content) => {
  expect(await readFiles({ [name]: content })).toMatchObject({
    disclosures: [
      { form: '8-K', items: ['2.05', '5.02'], body: 'The kite works will close.\nThe treasurer left.' },
    ],
    problems: [],
  });
});

test.each([
  [{ item_10: 'C.', item_1: 'A.', item_1A: 'B.' }, 'A.\nB.\nC.'],
  [{ part_1: 'A. B.', part_1_item_2: 'A.', part_2_item_1: 'B.' }, 'A.\nB.'],
  [{ section_7: 'A.', section_7A: null, section_8: 'nan' }, 'A.'],
  [{ 'ex_99.1': 'B.', 'item_2.02': 'A.' }, 'A.\nB.'],
  [{ text_1: 'A.', text_2: 'B.' }, 'A.\nB.'],
  [{ sections: { 'Item 7': 'B.', 'Item 1': 'A.', url: 'x' } }, 'A.\nB.'],
  [{ prepared_remarks: ['A.'], qa: 'B?' }, 'A.\nQuestions and Answers\nB?'],
  [{ text: 'A.', 'item_2.02': 'yes' }, 'A.'],
])('%j is read in order', async (fields, body) => {
  expect((await readFiles(json(fields))).disclosures).toMatchObject([{ body }]);
});

test('--column text= may be repeated, and each header must be there', async () => {
  const files = json({ story: 'Sales rose.', headline: 'Good year' });
  const { disclosures } = await readFiles(files, { column: ['text=headline', 'text=story'] });
  expect(disclosures).toMatchObject([{ body: 'Good year\nSales rose.' }]);
  expect((await readFiles(files, { column: ['text=title', 'text=story'] })).problems).toEqual([
    expect.stringContaining('there is no column "title"'),
  ]);
});

test('item columns without words, and JSON in a .txt file without a text, are reported', async () => {
  const files = { ...json({ 'item_2.02': 1, 'item_9.01': 'False' }), 'b.txt': '{"error": "Limit reached."}' };
  expect((await readFiles(files, { ticker: 'ZZQA', releasedAt: '2024-05-02' })).problems).toEqual([
    expect.stringMatching(/^a.json.*"item_2.02" to "item_9.01" hold no text.*--column text=/),
    expect.stringMatching(/^b.txt.*no column "text" among "error"/),
  ]);
});

test.each([
  ['TRANSCRIPT_TEXT', [{ speaker: 'Pim Quillon', title: 'CEO', content: "It's\u00a0late.\nGo." }]],
  ['transcripts', [{ name: 'Pim Quillon', role: 'CEO', speech: ["It's\u00a0late.", 'Go.'] }, { text: null }]],
  ['transcript', JSON.stringify([{ speaker: 'Pim Quillon', role: 'CEO', text: "It's\u00a0late.\nGo." }])],
  [
    'transcript',
    `[{'speaker': 'Pim Quillon', 'role': 'CEO', 'text': "It's\\xa0late.", 'n': None}\n {'text': 'Go.'}]`,
  ],
])('a list of turns in %s keeps speakers and roles', async (header, cell) => {
  expect((await readFiles(json({ [header]: cell }))).disclosures).toMatchObject([
    { form: 'earnings-call', body: "Pim Quillon (CEO): It's\u00a0late.\nGo." },
  ]);
});

test('prose that opens with a bracket is not taken for a list', async () => {
  const text = '["Kites" are up], said the firm.';
  expect((await readFiles(json({ text }))).disclosures).toMatchObject([{ body: text }]);
});

test('a list of turns that a spreadsheet cut off is reported, and not read as prose', async () => {
  const { problems } = await readFiles(json({ text: `[{'text': '${"it\\'s ".repeat(200_000)}` }));
  expect(problems).toEqual([expect.stringContaining('is a list of turns that is cut off')]);
});
