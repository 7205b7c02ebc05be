import { describe, expect, test } from 'vitest';
import { cleanSource } from '../../../core/disclosure/clean.ts';
import { returnDates } from '../../../core/market/returns.ts';
import { readFiles } from '../../support/input-files.ts';
import * as calls from '../../support/vendor-calls.ts';

const inCell = (content, fields = {}, flags = {}) =>
  readFiles(
    { 'a.json': JSON.stringify([{ symbol: 'ZZQA', date: '2024-05-02 08:30', content, ...fields }]) },
    flags,
  );
const formOf = async (...args) => (await inCell(...args)).disclosures[0].form;
const linesOf = ({ disclosures }) => cleanSource(disclosures[0].source).text.split('\n');
const turns = (chief, analyst) => [
  'Operator: Please go ahead.',
  `${chief}: Kite sales fell by a fifth.`,
  'String & tails held up.',
  'Questions and Answers',
  `Osk Fennimarsh (${analyst}): Why?`,
];
const STREET_EVENTS = [
  'Corporate Participants',
  'Pim Quillon - Zorvane Kites - CEO',
  ...turns('Pim Quillon, Jr. (Zorvane Kites - CEO)', 'Nowhere Bank - Analyst'),
];
const FACTSET = turns('Pim Quillon (CEO, Zorvane Kites)', 'Analyst, Nowhere Bank');
const [TIMED, DATED] = ['2024-05-02T08:30:00-04:00', '2024-05-02T23:59:59-04:00'];

describe.each([
  [
    'street-events.txt',
    calls.STREET_EVENTS_TEXT,
    null,
    TIMED,
    [...calls.STREET_EVENTS_TEXT.split('\n', 3), ...STREET_EVENTS],
  ],
  ['street-events.xml', calls.STREET_EVENTS_XML, 'ZZQA', TIMED, STREET_EVENTS],
  ['factset.xml', calls.FACTSET_XML, 'ZZQA', DATED, ['Q1 2024 Earnings Call', ...FACTSET]],
  [
    'factset.txt',
    calls.FACTSET_TEXT,
    'ZZQA',
    DATED,
    ['Corrected Transcript', '02-May-2024', 'Zorvane Kites (ZZQA)', 'Q1 2024 Earnings Call', ...FACTSET],
  ],
  [
    'seeking-alpha.txt',
    calls.SEEKING_ALPHA,
    'ZZQA',
    TIMED,
    calls.SEEKING_ALPHA.replace('ZZQA', 'zzqa').split('\n'),
  ],
  [
    'fool.html',
    calls.MOTLEY_FOOL,
    'ZZQA',
    TIMED,
    [
      'Zorvane Kites (ZZQA)',
      'Q1 2024 Earnings Call',
      'May 02, 2024, 8:30 a.m. ET',
      'Prepared Remarks:',
      'Operator',
      'Good day.',
      'Pim Quillon -- CEO',
      'Kite sales fell by a fifth.',
      'String held up.',
    ],
  ],
  [
    'fool.txt',
    calls.MOTLEY_FOOL_WITH_SUMMARY,
    'ZZQA',
    TIMED,
    calls.MOTLEY_FOOL_WITH_SUMMARY.split('\n').filter((_, at) => ![1, 2, 5, 6, 7].includes(at)),
  ],
])('%s', (name, content, ticker, time, lines) => {
  test('as a file, is a call with its own ticker and time', async () => {
    const found = await readFiles({ [name]: content.replaceAll('\n', '\r\n') });
    expect(found).toMatchObject({ disclosures: [{ form: 'earnings-call', ticker, time }], problems: [] });
    expect(linesOf(found)).toEqual(lines);
  });

  test('in a cell, has the same text, and tradable waits for it', async () => {
    const found = await inCell(content);
    expect(linesOf(found)).toEqual(lines);
    expect(returnDates(found.disclosures[0])).toMatchObject({
      reaction: '2024-05-02',
      tradable: '2024-05-03',
    });
  });
});

test("FactSet's older labels are speakers too", async () => {
  const text =
    'MANAGEMENT DISCUSSION SECTION\nOperator: Go on.\n<Q - Osk Fennimarsh - Nowhere Bank>: Why\nso?\n<A - Pim Quillon>: No wind.';
  expect(linesOf(await inCell(text))).toEqual([
    'Operator: Go on.',
    'Osk Fennimarsh (Nowhere Bank): Why so?',
    'Pim Quillon: No wind.',
  ]);
});

test.each([
  'Operator: Good day, and thank you for standing by.\nPim Quillon: Sales fell.',
  'Prepared Remarks: Operator Thank you. Pim Quillon -- CEO Sales fell.',
  'Good morning, everyone, and welcome to the first-quarter call of Zorvane Kites. Sales fell.',
  'Zorvane Kites Earnings Call\nPim Quillon (CEO): Sales fell.\nOsk Fennimarsh: Why did they?',
  'Pim Quillon\nThanks, all. Sales fell.\nOsk Fennimarsh\nHi, Pim. Why so?\nPim Quillon\nWell, no wind.',
])('%j is a call', async (text) => {
  expect(await formOf(text)).toBe('earnings-call');
});

test.each([
  'Zorvane Kites Announces Earnings Call\nInvestors are welcome to join the call.\nMedia Contact: Ask for Pim Quillon.\nReplay Details: It lasts a week.',
  'Conference Call\nDial in early, and follow the operator instructions.\nOperator: 555-0100\nConference Call Participants\nPim Quillon - CEO',
  'The well was drilled in May.\nOperator: Zorvane Oil\nWorking Interest: We hold a half.',
])('%j is not', async (text) => {
  expect(await formOf(text)).toBeNull();
});

test('a stated form stands, unless it is only a vague type', async () => {
  expect(await formOf(calls.SEEKING_ALPHA, { form: '8-K' })).toBe('8-K');
  expect(await formOf(calls.SEEKING_ALPHA, {}, { form: 'speech' })).toBe('speech');
  expect(await formOf(calls.SEEKING_ALPHA, { type: 'earnings' })).toBe('earnings-call');
});

test("the flags come before a call's heading, and a date in its speech is not its time", async () => {
  const flags = { ticker: 'ZZQB', releasedAt: '2024-05-03 09:00' };
  expect((await readFiles({ 'a.txt': calls.SEEKING_ALPHA }, flags)).disclosures).toMatchObject([
    { ticker: 'ZZQB', time: '2024-05-03T09:00:00-04:00' },
  ]);
  const headless = calls.SEEKING_ALPHA.replace(/.*\n/, '');
  expect((await readFiles({ 'a.txt': headless })).problems).toEqual([
    expect.stringContaining('no release time'),
  ]);
});

test('XML that is cut off, holds two calls or is no call is refused for that reason', async () => {
  const { problems } = await readFiles({
    'a.xml': calls.FACTSET_XML.slice(0, -40),
    'b.xml': calls.FACTSET_XML + calls.FACTSET_XML,
    'c.xml': calls.FACTSET_XML.replace('<body>', '<p>'.repeat(50)),
    'd.xml': '<prices/>',
  });
  expect(problems).toEqual(
    ['stops before its end', 'more than one call', 'elements deep', '.xml files are not read'].map((cause) =>
      expect.stringContaining(cause),
    ),
  );
});

test.each([
  'Zorvane Kites (NYSE:ZZQA) Q1 2024 Earnings Call\nMay 02, 2024, 17:00 PM ET',
  'Zorvane Kites (ZZQA) Q1 2024 Earnings Call\nMay 2, 2024 | 2:00 p.m. Pacific Time',
  'Zorvane Kites (ZZQA) Q1 2024 Earnings Call\nDATE\nThursday, May 2, 2024 at 5 p.m. ET',
  'ZZQA.OQ - Q1 2024 Zorvane Kites Inc Earnings Call\nEVENT DATE/TIME: MAY 02, 2024 / 9:00PM GMT',
  'DAYTON May 6, 2024 -- Edited Transcript of ZZQA.N earnings conference call or presentation Thursday, May 2, 2024 at 9:00:00pm GMT',
])('the heading %j gives the ticker and time', async (heading) => {
  const { disclosures } = await readFiles({ 'a.txt': [heading, 'Operator', 'Good day, and welcome.'] });
  expect(disclosures).toMatchObject([{ ticker: 'ZZQA', time: '2024-05-02T17:00:00-04:00' }]);
});

test.each(['Read Next', 'Related Articles', 'Stocks Mentioned'])(
  'what a publisher puts under "%s" is not read',
  async (foot) => {
    const call = ['Operator: Good day.', 'Pim Quillon: Kite sales fell.'];
    const page = ['Image source: The Motley Fool.', ...call, foot, 'Why Zorvane Stock Sank 18% Today'];
    expect(linesOf(await inCell(page.join('\n')))).toEqual(call);
  },
);
