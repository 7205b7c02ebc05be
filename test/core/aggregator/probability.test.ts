import { describe, expect, test } from 'vitest';
import { scoreOf } from '../../../core/aggregator/aggregator.ts';
import { fitAndChoose } from '../../../core/aggregator/choose.ts';
import { contributionsOf } from '../../../core/aggregator/contributions.ts';
import { oddsFeaturesOf } from '../../../core/aggregator/odds-features.ts';
import { predict } from '../../../core/aggregator/predict.ts';
import { metricsOf } from '../../../core/evaluation/metrics.ts';
import { splitByDate } from '../../../core/evaluation/split.ts';
import { panel } from '../../support/judged-rows.ts';
import { simulatedAgents } from '../../support/simulated-agents.ts';

test('log-odds where the probabilities are known, and label times confidence where they are not', () => {
  const judgments = panel('++-', [0.8, 1, 0.7]);
  judgments.performance.probabilities = { positive: 0.8, neutral: 0.15, negative: 0.05 };
  judgments.guidance.probabilities = { positive: 1, neutral: null, negative: 0 };
  expect(oddsFeaturesOf(judgments)).toEqual({
    performance_log_odds: expect.closeTo(Math.log(16), 12),
    performance_neutral_log_odds: expect.closeTo(Math.log(0.15 / 0.2), 12),
    performance_signed_confidence: 0,
    guidance_log_odds: expect.closeTo(Math.log(1e6), 12),
    guidance_neutral_log_odds: Number.NaN,
    guidance_signed_confidence: 0,
    risk_log_odds: Number.NaN,
    risk_neutral_log_odds: Number.NaN,
    risk_signed_confidence: -0.7,
  });
});

test.each([
  ['even classes', 0],
  ['four rises to a fall', 0.85],
])('biased labels and informative probabilities, with %s: within 0.015 of the best possible', (_, drift) => {
  const rows = simulatedAgents({ n: 10_000, drift });
  const split = splitByDate(rows);
  const { chosen, probability_aggregator: odds } = fitAndChoose(split);
  const score = (saysUp) => metricsOf(split.test, saysUp).balanced_accuracy;
  const stored = JSON.parse(JSON.stringify(chosen));
  expect(stored).toEqual(odds.aggregator);
  expect(score((row) => row.judgments.guidance.label === 'positive')).toBeLessThan(0.52);
  expect(score((row) => predict(stored, row.judgments).up)).toBeGreaterThan(
    score((row) => rows[row.position].best) - 0.015,
  );
});

test('a threshold decides, and names the method; an unknown input counts as its mean', () => {
  const terms = [{ feature: 'risk_log_odds', mean: 3, scale: 2, coefficient: 1 }];
  const aggregator = { c: 1, intercept: Math.log(1.5), terms, threshold: 0.7 };
  expect(predict(aggregator, panel('+++'))).toEqual({
    probability: expect.closeTo(0.6, 12),
    up: false,
    method: 'probability_aggregator',
  });
});

describe('contributions', () => {
  const term = (feature, coefficient) => ({ feature, coefficient, mean: 0, scale: 1 });

  test('a majority is shared by the two agents that make it', () => {
    const aggregator = { c: 1, intercept: 0.25, terms: [term('majority_label', 1), term('risk_label', 2)] };
    expect(contributionsOf(aggregator, panel('++-'))).toEqual({
      baseline: 0.25,
      performance: expect.closeTo(0.5, 12),
      guidance: expect.closeTo(0.5, 12),
      risk: expect.closeTo(-2, 12),
    });
  });

  test('add up to the log-odds of either aggregator', () => {
    const split = splitByDate(simulatedAgents({ n: 300 }));
    const fit = fitAndChoose(split);
    for (const { aggregator } of [fit.aggregator, fit.probability_aggregator]) {
      for (const { judgments } of split.test) {
        const total = Object.values(contributionsOf(aggregator, judgments)).reduce((sum, part) => sum + part);
        expect(total).toBeCloseTo(scoreOf(aggregator, judgments), 10);
      }
    }
  });

  test('of the vote are its terms', () => {
    expect(contributionsOf(null, panel('+0-'))).toEqual({
      baseline: 0,
      performance: 0.9,
      guidance: 0,
      risk: -0.3,
    });
  });
});
