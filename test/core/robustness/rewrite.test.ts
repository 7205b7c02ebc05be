import { expect, test } from 'vitest';
import { changesOf, shareOf } from '../../../core/robustness/changes.ts';
import { piecesOf, readRewrite } from '../../../core/robustness/rewrite.ts';

const ORIGINAL = 'Revenue rose 12% to $1,250.5 million in 2024, while the margin moved by -0.4 points.';
const GOOD = 'In 2024 sales grew 12 percent, reaching $1250.5 million, and the margin shifted -0.4 points.';

test('only prose is rewritten, in passages, and the pieces give the text back', () => {
  const long = Array.from({ length: 40 }, (_, n) => `Sales of the product number ${n} rose again this year.`);
  const spoken = 'We had a very good quarter in all of our regions.';
  const text = [
    'Results of Operations',
    'Net sales of all the products that we make and sell | 10 | 12',
    `Dr. Ann B. Lee (CEO, Zeta Inc.): ${spoken}`,
    '',
    `• ${spoken}`,
    long.join(' '),
  ].join('\n');
  const pieces = piecesOf(text);
  expect(pieces.map((piece) => piece.text).join('')).toBe(text);
  const prose = pieces.filter(({ isProse }) => isProse).map((piece) => piece.text);
  expect(prose.slice(0, 2)).toEqual([spoken, spoken]);
  expect([prose.length, prose.slice(2).join(' ')]).toEqual([4, long.join(' ')]);
});

test.each([
  [GOOD, 'stop', null],
  [`<think>12 or 13?</think>\nHere is the rewritten passage:\n\n${GOOD}`, 'stop', null],
  [GOOD, 'length', 'cut'],
  [' ', 'stop', 'empty'],
  ['', 'content_filter', 'refused'],
  ["I'm sorry, but I cannot help with that.", 'stop', 'refused'],
  [GOOD.replace('12', '21'), 'stop', 'other_figures'],
  [GOOD.replace('million', 'billion'), 'stop', 'other_figures'],
  [GOOD.replace('-0.4', '0.4'), 'stop', 'other_figures'],
  [GOOD.replace('In 2024', 'That year'), 'stop', 'other_figures'],
  [`${GOOD} Up 3.`, 'stop', 'other_figures'],
  ['2024: 12%, $1,250.5 million, -0.4', 'stop', 'other_length'],
  [`"${ORIGINAL.toUpperCase()}"`, 'stop', 'unchanged'],
])('the reply %j, ending in %s, has the fault %s', (content, finishReason, fault) => {
  const passage = readRewrite(ORIGINAL, { content, finishReason });
  expect(passage.fault).toBe(fault);
  if (fault === null) expect(passage.rewrite).toBe(GOOD);
});

test("a share has Wilson's interval", () => {
  const interval = (count, of) => shareOf(Array.from({ length: of }, (_, at) => at < count)).interval;
  expect(interval(5, 20)).toEqual([expect.closeTo(0.11186, 5), expect.closeTo(0.4687, 4)]);
  expect(interval(0, 10)).toEqual([expect.closeTo(0, 9), expect.closeTo(0.27753, 5)]);
  expect(interval(0, 0)).toBeNull();
});

test('a call counts only where both texts have one, and as asked only where it could move', () => {
  const rows = [
    ['negative', 'neutral'],
    ['neutral', 'negative'],
    ['neutral', 'neutral'],
    ['positive', 'positive'],
    ['neutral', null],
    [null, 'positive'],
  ].map(([before, after]) => ({ original: { risk: before }, positive: { risk: after }, rewrite: null }));
  expect(changesOf(rows, 'risk', 'positive', true)).toMatchObject({
    changed: { count: 2, of: 4 },
    unanswered: 1,
    as_asked: { count: 1, of: 3 },
  });
  expect(changesOf(rows, 'risk', 'rewrite', true)).toMatchObject({
    changed: { of: 0, share: null },
    unanswered: 0,
  });
});
