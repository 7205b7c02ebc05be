import { describe, expect, test } from 'vitest';
import { differencesOf, findingOf, placeboOf } from '../../../core/evaluation/estimate.ts';
import { probabilityScores } from '../../../core/evaluation/probabilities.ts';
import { splitByDate } from '../../../core/evaluation/split.ts';
import { trialOf } from '../../../core/evaluation/trial.ts';
import { verdictOf } from '../../../core/evaluation/verdict.ts';
import { day } from '../../support/judged-rows.ts';
import { simulatedAgents } from '../../support/simulated-agents.ts';

/** A rise and a fall on each day, `copies` times over. */
const pairs = (days, copies = 1) =>
  Array.from({ length: 2 * days * copies }, (_, at) => {
    const number = Math.floor(at / 2 / copies);
    return { returnDate: day(number), up: at % 2 === 0, number };
  });
const rightUntil = (rows, days) => rows.map(({ up, number }) => (number < days ? up : !up));

describe('an interval', () => {
  test("is the binomial's when each day is all right or all wrong, however many rows a day has", () => {
    // The 2.5% and 97.5% points of 100 draws at 0.6 are 50 and 69.
    for (const rows of [pairs(100), pairs(100, 5)]) {
      const { balanced_accuracy, interval } = findingOf(rows, rightUntil(rows, 60));
      expect(balanced_accuracy).toBe(0.6);
      expect(Math.abs(interval[0] - 0.5)).toBeLessThan(0.0101);
      expect(Math.abs(interval[1] - 0.69)).toBeLessThan(0.0101);
    }
  });

  test('of a difference is paired', () => {
    const rows = pairs(100);
    const [lead, none] = differencesOf(rows, [
      [rightUntil(rows, 66), rightUntil(rows, 60)],
      [rightUntil(rows, 60), rightUntil(rows, 60)],
    ]);
    // Six days differ, and the same points of 100 draws at 0.06 are 2 and 11.
    expect(lead).toEqual({
      n: 200,
      difference: expect.closeTo(0.06, 12),
      interval: [expect.closeTo(0.02, 5), expect.closeTo(0.11, 5)],
    });
    expect(none).toEqual({ n: 200, difference: 0, interval: [0, 0] });
  });

  test.each([
    [pairs(9, 30), 'at least 10 days, and the 540 test rows fall on 9 days'],
    [pairs(20).filter(({ up, number }) => up || number === 0), 'nearly all are of one class'],
    [pairs(20).filter(({ up }) => up), 'all 20 test rows are of one class (up)'],
    [[], 'There are no test rows'],
  ])('gives way to a reason (%#)', (rows, reason) => {
    expect(findingOf(rows, rightUntil(rows, 5))).toMatchObject({
      n: rows.length,
      interval: null,
      reason: expect.stringContaining(reason),
    });
  });
});

test('AUC counts a tie as half, and the Brier score is the mean squared error', () => {
  expect(probabilityScores(pairs(2), [0.8, 0.4, 0.4, 0.2], 0.6)).toMatchObject({
    auc: 3.5 / 4,
    brier: expect.closeTo((0.04 + 0.16 + 0.36 + 0.04) / 4, 12),
    base_rate_brier: expect.closeTo((0.16 + 0.36) / 2, 12),
  });
  expect(probabilityScores(pairs(1).slice(0, 1), [0.8], 0.6).auc).toBeNull();
});

test('calibration never parts equal probabilities', () => {
  const rows = pairs(30);
  const probabilities = rows.map(({ up, number }) => (up && number < 10 ? 0.75 : 0.25));
  expect(probabilityScores(rows, probabilities, 0.5).calibration).toEqual([
    { n: 50, mean_probability: 0.25, share_up: 0.4 },
    { n: 10, mean_probability: 0.75, share_up: 1 },
  ]);
});

test('the placebo repeats a perfect score on two rises and two falls in one shuffle of six', () => {
  const placebo = placeboOf(pairs(2), [true, false, true, false]);
  expect(placebo).toMatchObject({ n: 4, range: [0, 1], mean: expect.closeTo(0.5, 1) });
  expect(Math.abs(placebo.as_good / placebo.shuffles - 1 / 6)).toBeLessThan(0.03);
});

describe('the verdict', () => {
  const verdictOn = (rows) => verdictOf(trialOf(splitByDate(rows)));
  const rows = simulatedAgents({ n: 1000 });

  test('finds a signal, one that has turned round, and none', () => {
    expect(verdictOn(rows)).toMatchObject({
      outcome: 'above_chance',
      headline: 'Better than chance on 200 test rows.',
    });
    const turned = rows.map((row, at) => (at < 800 ? row : { ...row, return: -row.return }));
    expect(verdictOn(turned).outcome).toBe('below_chance');
    expect(verdictOn(simulatedAgents({ n: 1000, edge: [0, 0, 0] })).headline).toBe(
      'Not distinguishable from chance on 200 test rows.',
    );
  });

  test.each([
    [rows.slice(0, 900), '180 test rows are too few'],
    [simulatedAgents({ n: 1000, perDay: 100 }), 'at least 10 days'],
    [rows.map((row, at) => (at < 600 ? { ...row, return: 1 } : row)), 'training rows are of one class'],
  ])('is withheld, with the cause (%#)', (few, cause) => {
    expect(verdictOn(few)).toMatchObject({
      outcome: 'inconclusive',
      headline: expect.stringContaining(cause),
    });
  });
});
