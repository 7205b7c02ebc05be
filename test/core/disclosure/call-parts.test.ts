import { expect, test } from 'vitest';
import { inspect } from '../../../apps/operations/inspect/inspect.ts';
import { fitToBudget } from '../../../core/disclosure/budget.ts';
import { partsOf } from '../../../core/disclosure/calls/parts.ts';
import { cleanSource } from '../../../core/disclosure/clean.ts';
import { estimateTokens } from '../../../core/disclosure/tokens.ts';
import { fileOf } from '../../support/input-files.ts';
import {
  FACTSET_TEXT,
  FACTSET_XML,
  MOTLEY_FOOL,
  MOTLEY_FOOL_WITH_SUMMARY,
  SEEKING_ALPHA,
  STREET_EVENTS_TEXT,
  STREET_EVENTS_XML,
} from '../../support/vendor-calls.ts';

const clean = (body, format = 'text') => cleanSource({ format, body });
const RULED = { STREET_EVENTS_TEXT, STREET_EVENTS_XML, FACTSET_TEXT, FACTSET_XML };
const ROLES = { 'Pim Quillon': 'CEO', 'Ula Brandvik': 'CFO' };
const TURNS = [
  ['Operator', 'Good day, and welcome to the call.'],
  ['Pim Quillon', 'Thank you. Kite sales fell by a fifth.\nString held up.'],
  ['Operator', 'Our first question comes from Osk Fennimarsh.'],
  ['Osk Fennimarsh', 'When will they recover?'],
  ['Ula Brandvik', 'Well, when will the wind? In spring.'],
  ['Osk Fennimarsh', 'Thanks.'],
  ['Operator', 'Our next question comes from Tev van Orlo.'],
  ['Tev van Orlo', 'Talk about string.'],
  ['Pim Quillon', 'It is long.'],
  ['Operator', 'I will turn the call back for closing remarks.'],
  ['Pim Quillon', 'Goodbye.'],
];
const PARTS = {
  remarks: 'Thank you. Kite sales fell by a fifth.\nString held up.\nGoodbye.',
  questions: 'When will they recover?\nThanks.\nTalk about string.',
  answers: 'Well, when will the wind? In spring.\nIt is long.',
};
const roleOf = (name) => ROLES[name] ?? 'Nowhere Bank -- Analyst';
const laidOut = (label, heading = '') =>
  TURNS.map(([name, words], at) => (at === 2 ? heading : '') + label(name) + words).join('\n');
const withRole = (label, plain) => (name) => (name === 'Operator' ? name + plain : label(name));

test.each([
  ['bare names before the words', laidOut((name) => `${name}: `)],
  ['bare names above the words', laidOut((name) => `${name}\n`)],
  ['roles in brackets', laidOut(withRole((name) => `${name} (${roleOf(name)}): `, ': '))],
  [
    'roles after dashes, and a list below',
    `${laidOut(
      withRole((name) => `${name} -- ${roleOf(name)}\n`, '\n'),
      'Questions & Answers:\n',
    )}\nDuration: 9 minutes\nCall participants:\nPim Quillon -- CEO`,
  ],
  [
    'a roster, names run together and a footer',
    `Executives\nPim Quillon \ufffd CEO\nAnalysts\nOsk Fennimarsh - Nowhere Bank\n${laidOut(
      (name) => `${name.replace('Osk ', 'Osk')}\n`,
      'Question-and-Answer Session\n',
    )}\n1\nV. Bearish\n2\nBearish`,
  ],
])('a call with %s has its parts', (_, body) => {
  const { text, flags } = clean(body);
  expect([partsOf(text), flags]).toEqual([PARTS, []]);
});

test.each(Object.keys(RULED))('%s has parts', (name) => {
  expect(partsOf(clean(RULED[name]).text)).toEqual({
    remarks: 'Kite sales fell by a fifth.\nString & tails held up.',
    questions: 'Why?',
    answers: '',
  });
});

test.each([
  ['Seeking Alpha', SEEKING_ALPHA, 'text', ''],
  ['Motley Fool', MOTLEY_FOOL, 'html', '\nString held up.'],
  ['Motley Fool with a summary', MOTLEY_FOOL_WITH_SUMMARY, 'text', ''],
])('%s, without questions, has only remarks', (_, body, format, more) => {
  const remarks = `Kite sales fell by a fifth.${more}`;
  expect(partsOf(clean(body, format).text)).toEqual({ remarks, questions: '', answers: '' });
});

test('a question that a host reads out is a question', () => {
  const question = 'Our first question comes from a shareholder. Why did sales fall?';
  const text = `Operator: Good day.\nPim Quillon: Sales fell.\nUla Brandvik: ${question}\nPim Quillon: No wind.`;
  expect(partsOf(text)).toEqual({ remarks: 'Sales fell.', questions: question, answers: 'No wind.' });
});

test.each([
  'Zorvane Kites Reports Results\nSales fell by a fifth.\nAnalyst Contact: Ula Brandvik',
  `Item 7.01 Regulation FD Disclosure.\nExhibit 99.1\n${laidOut((name) => `${name}: `)}`,
])('a release or a filing has no parts and no flag', (body) => {
  const { text, flags } = clean(body);
  expect([partsOf(text), flags]).toEqual([null, []]);
});

test('inspect gives the parts, and flags a call that names no speakers', async () => {
  const texts = [laidOut((name) => `${name}: `), laidOut(() => ''), 'The plant has reopened.'];
  const lines = texts.map((text) => JSON.stringify({ ticker: 'ZZQ', released_at: '2024-05-02', text }));
  const found = [];
  for await (const { parts, flags } of inspect([fileOf('calls.jsonl', lines.join('\n'))], {}, () => {}))
    found.push([parts, flags.includes('parts_unknown')]);
  expect(found).toEqual([
    [PARTS, false],
    [null, true],
    [undefined, false],
  ]);
});

test.each([
  [8192, 16],
  [1024, 1],
])(
  'a cut to %i tokens keeps the results and at least %i of 40 exchanges, each whole',
  async (budget, least) => {
    const news = ['Revenue rose 12% to $4 million.', 'We are raising our guidance to $20 million.'];
    const talk = Array.from(
      { length: 600 },
      (_, at) => `Our people in plant ${at} worked hard on many things.`,
    );
    const exchanges = Array.from(
      { length: 40 },
      (_, at) =>
        `Osk Fennimarsh: How is line ${at}?\nPim Quillon: ${`Line ${at} is doing well. `.repeat(20)}Yes.`,
    );
    const text = [
      `Operator: Good day.\nPim Quillon: Thank you.\n${news[0]}\n${talk.join('\n')}\n${news[1]}`,
      ...exchanges.map((exchange) => `Operator: The next question is from Osk Fennimarsh.\n${exchange}`),
    ].join('\n');
    const { text: kept } = await fitToBudget(text, budget, 'priority', async (part) => estimateTokens(part));
    const begun = exchanges.filter((_, at) => new RegExp(`ine ${at}\\b`).test(kept));
    expect(estimateTokens(kept)).toBeLessThanOrEqual(budget);
    expect(begun.length).toBeGreaterThanOrEqual(least);
    for (const passage of [...news, ...begun]) expect(kept).toContain(passage);
  },
);

test.each(['Pim Quillon\n', 'Pim Quillon: Why?\n', 'Aa ', 'Aa (', 'a question '])(
  'a megabyte of %j is read in linear time',
  (piece) => {
    const started = performance.now();
    partsOf(`Operator: Good day.\nUla Brandvik: Hi.\n${piece.repeat(1e6 / piece.length)}`);
    expect(performance.now() - started).toBeLessThan(5_000);
  },
);
