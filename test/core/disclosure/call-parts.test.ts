import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { blocksOf } from '../../../core/disclosure/blocks.ts';
import { fitToBudget } from '../../../core/disclosure/budget.ts';
import { partsOf } from '../../../core/disclosure/calls/parts.ts';
import { turnLines } from '../../../core/disclosure/calls/turns.ts';
import { cleanSource } from '../../../core/disclosure/clean.ts';
import { estimateTokens } from '../../../core/disclosure/tokens.ts';
import * as vendors from '../../support/vendor-calls.ts';

const count = async (text) => estimateTokens(text);
const clean = (body, format = 'text') => cleanSource({ format, body });
const PARTS = {
  remarks: 'Kite sales fell by a fifth.\nString and tails held up.',
  questions: 'Why did the kites sell so badly?',
  answers: 'There was little wind in the spring.',
};
const [WELCOME, FIRST, END] = [
  'Good day, and welcome to the Zorvane Kites earnings conference call.',
  'Our first question comes from Osk Fennimarsh. Please go ahead.',
  "This concludes today's call. You may now disconnect.",
];

/** The call with each speaker's label as `label` writes it. */
const laidOut = (label, { top = [], heading = [] } = {}) =>
  [
    ...top,
    label('Operator') + WELCOME,
    label('Pim Quillon', 'Chief Executive Officer') + PARTS.remarks,
    ...heading,
    label('Operator') + FIRST,
    label('Osk Fennimarsh', 'Analyst') + PARTS.questions,
    label('Pim Quillon', 'Chief Executive Officer') + PARTS.answers,
    label('Operator') + END,
  ].join('\n');

describe('the parts of a call', () => {
  const roster = [
    'Company Participants',
    'Pim Quillon - CEO',
    'Conference Call Participants',
    'Osk Fennimarsh - Nowhere Bank',
  ];
  test.each([
    [
      'names above the words, with a roster',
      laidOut((name) => `${name}\n`, { top: roster, heading: ['Question-and-Answer Session'] }),
    ],
    ['names above the words, without a roster or heading', laidOut((name) => `${name}\n`)],
    [
      'names with roles above the words',
      laidOut((name, role) => `${name}${role ? ` -- ${role}` : ''}\n`, {
        heading: ['Questions and Answers:'],
      }),
    ],
    [
      'a name whose last letter was saved wrongly',
      laidOut((name) => `${name.replace('llon', 'll\ufffd')}\n`),
    ],
    ['names before the words', laidOut((name) => `${name}: `)],
    ['names with roles before the words', laidOut((name, role) => `${name}${role ? ` (${role})` : ''}: `)],
  ])('are found with %s', (_, body) => {
    const { text, flags } = clean(body);
    expect([partsOf(text), flags]).toEqual([PARTS, []]);
  });

  test.each(Object.entries(vendors).filter(([name]) => /^(?:STREET|FACTSET)/.test(name)))(
    'are found in %s',
    (_, body) => {
      expect(partsOf(clean(body).text)).toEqual({
        remarks: 'Kite sales fell by a fifth.\nString & tails held up.',
        questions: 'Why?',
        answers: '',
      });
    },
  );

  test("are found in a table's turns", () => {
    const lines = turnLines([
      { role: 'Operator', part: 'Presentation Operator Message', speech: WELCOME },
      { speaker: 'Pim Quillon', role: 'Executives', part: 'Presenter Speech', speech: PARTS.remarks },
      { speaker: 'Osk Fennimarsh', role: 'Analysts', part: 'Question', speech: PARTS.questions },
      { speaker: 'Pim Quillon', role: 'Executives', part: 'Answer', speech: PARTS.answers },
    ]);
    expect(partsOf(clean(lines.join('\n')).text)).toEqual(PARTS);
  });

  test('are empty where nobody asks', () => {
    expect(partsOf(clean(vendors.MOTLEY_FOOL, 'html').text)).toEqual({
      remarks: 'Kite sales fell by a fifth.\nString held up.',
      questions: '',
      answers: '',
    });
  });

  test('are not guessed where the speakers have no labels, and the call is flagged', () => {
    const { text, flags } = clean(laidOut((name) => (name === 'Operator' ? 'Operator\n' : '')));
    expect([partsOf(text), flags]).toEqual([null, ['parts_unknown']]);
  });

  test('are not looked for in a release', () => {
    const { text, flags } = clean(
      'Zorvane Kites reports results\nRevenue: It fell.\nOutlook: Will the wind return?',
    );
    expect([partsOf(text), flags]).toEqual([null, []]);
  });
});

test('the cut of a call keeps each question with its answer, and the start of the remarks', async () => {
  const exchanges = Array.from({ length: 12 }, (_, at) => [
    `Could you say how kite ${at} sold, and what you expect of it in the coming year?`,
    `Kite ${at} sold as we had planned. ${'We are pleased with its string and its tail. '.repeat(8)}`.trim(),
  ]);
  const text = [
    `Operator: ${WELCOME}`,
    'Pim Quillon (CEO): Revenue fell 20% to $40 million.',
    ...Array.from({ length: 150 }, (_, at) => `Shop ${at} had sales of $${at + 1} million, up 3%.`),
    ...exchanges.flatMap(([question, answer]) => [
      `Osk Fennimarsh (Analyst): ${question}`,
      `Pim Quillon (CEO): ${answer}`,
    ]),
  ].join('\n');
  const { text: kept } = await fitToBudget(text, 2200, 'priority', count);
  const asked = exchanges.map(([question]) => kept.includes(question));
  expect(exchanges.map(([, answer]) => kept.includes(answer))).toEqual(asked);
  expect(asked.filter(Boolean).length).toBeGreaterThanOrEqual(5);
  expect(asked).toContain(false);
  expect(kept).toContain('Revenue fell 20%');
});

describe('blocks', () => {
  test('fit the budget, and joined are the text', async () => {
    const word = fc.constantFrom(
      'Sales ',
      'fell. ',
      '\n',
      '\n\n',
      '𝒳',
      'x'.repeat(90),
      'Pim Quillon: ',
      'Why? ',
    );
    const text = fc.array(word, { maxLength: 300, size: 'max' }).map((words) => words.join(''));
    const holds = async (whole, budget) => {
      const blocks = await blocksOf(whole, budget, count);
      expect(blocks.map((block) => block.text).join('')).toBe(whole);
      for (const block of blocks) {
        expect(block.tokens).toBe(estimateTokens(block.text));
        expect(block.tokens).toBeLessThanOrEqual(budget);
      }
    };
    await fc.assert(fc.asyncProperty(text, fc.integer({ min: 32, max: 300 }), holds), {
      seed: 15,
      numRuns: 150,
    });
  });

  test('end between paragraphs, and are of about one size', async () => {
    const text = Array.from(
      { length: 41 },
      (_, at) => `Shop ${at} sold more kites than in the year before.`,
    ).join('\n');
    const blocks = await blocksOf(text, Math.ceil(estimateTokens(text) / 2.2), count);
    expect(blocks.map((block) => /^Shop \d+ .*before\.\n?$/s.test(block.text))).toEqual([true, true, true]);
    const sizes = blocks.map(({ tokens }) => tokens);
    expect(Math.min(...sizes) / Math.max(...sizes)).toBeGreaterThan(0.85);
  });
});
