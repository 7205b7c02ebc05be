import { expect, test } from 'vitest';
import { ODDS_FEATURES } from '../../../core/aggregator/features.ts';
import { predict } from '../../../core/aggregator/predict.ts';
import { fitAndChoose } from '../../../core/aggregator/train.ts';
import { metricsOf } from '../../../core/evaluation/metrics.ts';
import { splitByDate } from '../../../core/evaluation/split.ts';
import { PAPER_AGENTS } from '../../../core/panel/panel.ts';
import { panel } from '../../support/judged-rows.ts';
import { simulatedAgents } from '../../support/simulated-agents.ts';

test('log-odds where the probabilities are known, and label times confidence where they are not', () => {
  const judgments = panel('++-', [0.8, 1, 0.7]);
  judgments.performance.probabilities = { positive: 0.8, neutral: 0.15, negative: 0.05 };
  judgments.guidance.probabilities = { positive: 1, neutral: null, negative: 0 };
  const [names, values] = [ODDS_FEATURES.names(PAPER_AGENTS), ODDS_FEATURES.values(Object.values(judgments))];
  expect(Object.fromEntries(names.map((name, at) => [name, values[at]]))).toEqual({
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
  const score = (saysUp) => metricsOf(split.test, split.test.map(saysUp)).balanced_accuracy;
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
