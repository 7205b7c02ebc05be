import { expect, test } from 'vitest';
import { patternOf, regimeOf } from '../../../core/evaluation/groups.ts';
import { metricsOf } from '../../../core/evaluation/metrics.ts';
import { samplesOf, splitByDate } from '../../../core/evaluation/split.ts';
import { day, panel, scoredRow } from '../../support/judged-rows.ts';

const measure = (truth, said) =>
  metricsOf(
    [...truth].map((outcome) => ({ up: outcome === 'u' })),
    [...said].map((call) => call === 'u'),
  );

test('metrics of three rises found in four, and two falls in six', () => {
  expect(measure('uuuudddddd', 'uuuduuuudd')).toEqual({
    n: 10,
    accuracy: 0.5,
    macro_f1: expect.closeTo((6 / 11 + 4 / 9) / 2, 12),
    balanced_accuracy: expect.closeTo((3 / 4 + 2 / 6) / 2, 12),
  });
});

test('a class that is never predicted has an F1 of 0', () => {
  expect(measure('uudd', 'dddd')).toMatchObject({ macro_f1: 1 / 3, balanced_accuracy: 0.5 });
});

test('one class gives only an accuracy, and no rows give nothing', () => {
  expect(measure('uu', 'ud')).toEqual({ n: 2, accuracy: 0.5, macro_f1: null, balanced_accuracy: null });
  expect(measure('', '')).toEqual({ n: 0, accuracy: null, macro_f1: null, balanced_accuracy: null });
});

test.each([
  ['0123456789', [6, 2, 2]],
  ['012345678', [5, 2, 2]],
  ['0123455678', [7, 1, 2]],
  ['0123456777', [6, 4, 0]],
  ['0123444445', [9, 0, 1]],
  ['0000000000', [10, 0, 0]],
  ['', [0, 0, 0]],
])('dates %s split into %j', (dates, sizes) => {
  const rows = [...dates].reverse().map((date) => scoredRow(Number(date), panel('+++'), 0.01));
  expect(Object.values(splitByDate(rows)).map((part) => part.length)).toEqual(sizes);
});

test('a missing return is outside the split, and a return of 0 is not up', () => {
  const rows = [4, 9, 0, 3, 1, 2].map((at) => scoredRow(at, panel('+++'), at === 9 ? null : 0));
  const split = splitByDate(rows);
  expect(samplesOf(rows, split)).toEqual(['test', 'later', 'train', 'dev', 'train', 'train']);
  expect(split.test).toMatchObject([{ returnDate: day(4), up: false }]);
});

test.each([
  ['---', [0.5, 0.5, 0.5], 'agreement'],
  ['+0-', [0.9, 0.1, 0.1], 'high_conflict'],
  ['++-', [0.9, 0.81, 0.1], 'high_conflict'],
  ['++-', [0.9, 0.8, 0.1], 'split'],
  ['++-', [0.8, 0.7, 0.1], 'split'],
  ['++0', [0.9, 0.9, 0.9], 'split'],
  ['-', [0.5], 'agreement'],
  ['+0', [0.9, 0.1], 'high_conflict'],
  ['+++0', [0.9, 0.9, 0.9, 0.9], 'split'],
  ['++00', [0.9, 0.1, 0.1, 0.1], 'high_conflict'],
  ['+++--', [0.5, 0.5, 0.5, 0.5, 0.9], 'split'],
  ['++++-', [0.5, 0.5, 0.5, 0.85, 0.9], 'high_conflict'],
  ['00000', [0.5, 0.5, 0.5, 0.5, 0.5], 'agreement'],
])('%s at %j is the regime %s', (signs, confidences, regime) => {
  expect(regimeOf(panel(signs, confidences))).toBe(regime);
});

test.each([
  ['+-0', 'beat_weak_guidance'],
  ['+--', 'beat_weak_guidance'],
  ['++-', 'growth_with_risk'],
  ['000', 'routine'],
  ['0--', 'other'],
  ['+', 'other'],
  ['00', 'routine'],
  ['000+', 'other'],
  ['+0-00', 'growth_with_risk'],
])('%s is the pattern %s', (signs, pattern) => {
  expect(patternOf(panel(signs))).toBe(pattern);
});
