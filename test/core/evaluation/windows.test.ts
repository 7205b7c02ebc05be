import { expect, test } from 'vitest';
import { daysOf, intervalsOf, totalOver } from '../../../core/evaluation/bootstrap.ts';
import { driftOf } from '../../../core/evaluation/drift.ts';
import { evaluate } from '../../../core/evaluation/evaluate.ts';
import { splitByDate } from '../../../core/evaluation/split.ts';
import { trialOf } from '../../../core/evaluation/trial.ts';
import { verdictOf } from '../../../core/evaluation/verdict.ts';
import { dateOfDay, dayNumber } from '../../../core/market/calendar.ts';
import { PAPER_ROSTER } from '../../../core/panel/roster.ts';
import { panel, scoredRow } from '../../support/judged-rows.ts';
import { seeded } from '../../support/simulated-agents.ts';
import { simulatedMarket } from '../../support/simulated-market.ts';

const START = dayNumber('2020-01-02');
const UNFITTED = { aggregator: null, samples: [] };
const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;
const daily = (n, window) =>
  Array.from({ length: n }, (_, at) =>
    scoredRow(at, panel(at % 3 ? '+0-' : '-0+'), at % 2 ? 0.01 : -0.01, {
      returnDate: dateOfDay(START + at),
      window,
    }),
  );

test.each([
  [{ from: 2, to: 10 }, 10],
  [{ from: -3, to: 2 }, 5],
  [{ from: 0, to: 0 }, 0],
])('with the window %j, the last %i days before each cut are left out', (window, days) => {
  const { evaluation, samples } = evaluate(daily(100, window));
  expect(evaluation.split).toEqual({ train: 60 - days, dev: 20 - days, test: 20 });
  expect(evaluation.rows).toEqual({ scored: 100, labelled: 100, unlabelled: 0, overlapping: 2 * days });
  expect(samples.slice(59 - days, 61)).toEqual(['train', ...Array(days).fill('later'), 'dev']);
  expect(evaluation.walk_forward.map(({ n }) => n)).toEqual(Array(8).fill(10));
  expect(evaluation.walk_forward[5].earlier_rows).toBe(70 - 2 * days);
});

test('too short a period for the window is named', () => {
  expect(evaluate(daily(100, { from: 0, to: 30 })).evaluation.reasons).toMatchObject({
    no_aggregator: expect.stringContaining('every development row reaches into the next part'),
    no_interval: expect.stringContaining('4 blocks of 31 trading days'),
  });
});

test('an interval of the mean of overlapping sums holds the truth about 95% of the time', () => {
  const { normal } = seeded(1);
  const days = daysOf(daily(120, { from: 1, to: 20 }));
  const means = Array.from({ length: 200 }, () => {
    const shocks = Array.from({ length: 140 }, normal);
    return totalOver(days, (row) => mean(shocks.slice(row, row + 20)));
  });
  const misses = (blocks) =>
    intervalsOf(days.count, means, blocks).filter(([low, high]) => low > 0 || high < 0).length;
  expect(misses(days.blocks)).toBeLessThanOrEqual(14);
  expect(misses(days.blocks)).toBeGreaterThan(3);
  expect(misses(undefined)).toBeGreaterThan(100);
});

test('without a signal, overlapping windows seldom get a verdict that claims one', () => {
  const outcomes = Array.from({ length: 20 }, (_, seed) => {
    const rows = simulatedMarket({ seed, firms: 45, quarters: 24, herding: 1 });
    return verdictOf(trialOf(splitByDate(rows))).outcome;
  });
  expect(outcomes.filter((outcome) => outcome === 'indistinguishable').length).toBeGreaterThanOrEqual(19);
});

const window = { from: 0, to: 20 };
const rows = simulatedMarket({ firms: 25, quarters: 20, window, drift: 0.003 });
const { plan } = rows[0].windows;

test("drift is each fifth's mean, and the aggregator's is of test rows alone", () => {
  const study = evaluate(rows);
  const { days, scores } = driftOf(rows, study, PAPER_ROSTER, plan);
  expect([days[0], days.at(-1)]).toEqual([-5, 20]);
  expect(scores.map(({ score, rows, n }) => [score, rows, n]).slice(0, 2)).toEqual([
    ['probability', 'test', study.evaluation.split.test],
    ['performance_score', 'all', 500],
  ]);

  const scoreOf = ({ judgments: { performance } }) =>
    performance.probabilities.positive - performance.probabilities.negative;
  const returns = rows.toSorted((a, b) => scoreOf(a) - scoreOf(b)).map((row) => row.return);
  const [bottom, top] = [mean(returns.slice(0, 100)), mean(returns.slice(400))];
  const { fifths, top_less_bottom: difference } = scores[1];
  expect(fifths[0].path.at(-1).mean - fifths[0].path[4].mean).toBeCloseTo(bottom, 12);
  expect(difference.windows.car_0_20.mean).toBeCloseTo(top - bottom, 12);
  expect(difference.windows.car_0_20.interval[0]).toBeGreaterThan(0);
  expect(difference.path[4].interval[0]).toBeLessThan(0);
});

test('equal scores share a fifth, and a row that lacks a day is in no curve', () => {
  const toned = rows.map((row, at) => ({ ...row, dictionaryTone: at < 50 ? 1 : 0 }));
  toned[0].windows = { ...toned[0].windows, abnormal: undefined };
  const { n, scores, left_out } = driftOf(toned, UNFITTED, [], plan);
  expect([n, left_out]).toEqual([499, ['finbert_tone has no curves: it hardly varies.']]);
  expect(scores[0].fifths.map(({ fifth, n }) => [fifth, n])).toEqual([
    [3, 450],
    [5, 49],
  ]);
});
