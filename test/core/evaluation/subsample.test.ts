import { expect, test } from 'vitest';
import { compareMany, compareSetups } from '../../../core/evaluation/compare.ts';
import { evaluate } from '../../../core/evaluation/evaluate.ts';
import { groupFindings, widened } from '../../../core/evaluation/subsample.ts';
import { renderComparison } from '../../../core/report/comparison.ts';
import { day, panel, simulatedRows } from '../../support/judged-rows.ts';

const rows = simulatedRows(1100);
const widthOf = ([low, high]) => high - low;

test('an interval among five is stretched to 99%, and stays within its bounds', () => {
  const days = Array.from({ length: 31 }, (_, at) => ({ returnDate: day(at) }));
  // With 30 degrees of freedom, the tables of t give 2.750 and 2.042.
  const [low, high] = widened(0.9, [0.8, 0.99], 5, days, [0, 1]);
  expect([low, high]).toEqual([expect.closeTo(0.9 - (0.1 * 2.75) / 2.042, 4), 1]);
});

test("one group has the study's own figures, and more have wider intervals", () => {
  const { evaluation, aggregator } = evaluate(rows);
  const all = { name: 'all', rows: [...rows.keys()] };
  const [alone] = groupFindings(rows, aggregator, [all]);
  expect(alone.chosen_aggregator).toMatchObject(evaluation.methods[evaluation.choice.method]);
  const early = { name: 'early', rows: all.rows.slice(0, 100) };
  const [among, first] = groupFindings(rows, aggregator, [all, early]);
  expect(widthOf(among.confidence_vote.interval)).toBeGreaterThan(
    1.1 * widthOf(alone.confidence_vote.interval),
  );
  expect(first.confidence_vote.n).toBe(100);
  expect(first.chosen_aggregator).toMatchObject({ n: 0, reason: 'There are no test rows.' });
});

const side = (name, judge) => ({ name, rows: rows.map((row) => ({ ...row, judgments: judge(row) })) });
const plain = side('plain', (row) => row.judgments);
const oracle = side('oracle', (row) => panel(row.return > 0 ? '+++' : '---'));

test('more sides meet in pairs, as two would, with intervals that allow for their number', () => {
  const many = compareMany([plain, oracle, plain]);
  const { chosen } = compareSetups(plain, oracle).methods;
  expect(many.verdict).toMatchObject({ outcome: 'one_best', best: 'B' });
  expect(many.pairs.map(({ a, b, difference }) => [a + b, difference])).toEqual([
    ['AB', chosen.difference],
    ['AC', 0],
    ['BC', -chosen.difference],
  ]);
  expect(widthOf(many.pairs[0].interval)).toBeGreaterThan(1.2 * widthOf(chosen.interval));
  expect(renderComparison(many)).toMatch(/allowing for 3 comparisons.*C less B/s);
});

test.each([
  [[plain, oracle, oracle], 'but B is better than A; C is better than A.'],
  [[plain, plain, plain], 'No two sides are distinguishable'],
  [[plain, oracle, { name: 'few', rows: rows.slice(0, 20) }], 'No verdict. 4 test rows are too few'],
])('a comparison without one best side says so (%#)', (sides, headline) => {
  expect(compareMany(sides).verdict).toMatchObject({
    best: null,
    headline: expect.stringContaining(headline),
  });
});
