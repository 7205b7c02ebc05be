import { expect, test } from 'vitest';
import { methodOf } from '../../../core/aggregator/aggregator.ts';
import { contributionsOf } from '../../../core/aggregator/contributions.ts';
import { probabilitiesOf } from '../../../core/aggregator/design.ts';
import { predict } from '../../../core/aggregator/predict.ts';
import { fitAndChoose } from '../../../core/aggregator/train.ts';
import { splitByDate } from '../../../core/evaluation/split.ts';
import { trialOf } from '../../../core/evaluation/trial.ts';
import { verdictOf } from '../../../core/evaluation/verdict.ts';
import { panel } from '../../support/judged-rows.ts';
import { seeded, simulatedAgents, withExtras } from '../../support/simulated-agents.ts';

const sum = (values) => values.reduce((total, value) => total + value, 0);

test('a prediction and its parts, worked by hand', () => {
  const aggregator = {
    c: 1,
    intercept: 0.1,
    threshold: 0.7,
    extras: ['size', 'tone'],
    terms: [
      { feature: 'risk_signed_confidence', mean: 0, scale: 1, coefficient: 2 },
      { feature: 'size', mean: 10, scale: 4, coefficient: 0.5 },
      { feature: 'tone', mean: 0.2, scale: 0.1, coefficient: 3 },
    ],
  };
  const [judgments, extras] = [panel('00-'), { size: 18, tone: null, unread: 5 }];
  // 0.1 + 2 × -0.3 + 0.5 × (18 - 10) / 4 = 0.5
  expect(predict(aggregator, judgments, extras)).toEqual({
    probability: expect.closeTo(0.622459, 6),
    up: false,
    method: 'combined_aggregator',
  });
  expect(contributionsOf(aggregator, judgments, extras)).toEqual({
    baseline: 0.1,
    performance: 0,
    guidance: 0,
    risk: expect.closeTo(-0.6, 12),
    size: 1,
    tone: 0,
  });
});

test('the fit is at the optimum, on inputs that the training rows alone choose and scale', () => {
  const rows = withExtras(simulatedAgents({ n: 300 }), (row, at) => ({
    cycle: [1, 3, null][at % 3] && [1, 3][at % 3] + (at < 180 ? 0 : 50),
    constant: at < 180 ? 7 : at,
    late: at < 180 ? null : row.return,
  }));
  const split = splitByDate(rows);
  const { aggregator } = fitAndChoose(split).combined_aggregator;
  const term = aggregator.terms.at(-1);
  expect(aggregator.extras).toEqual(['cycle']);
  expect(term).toMatchObject({ feature: 'cycle', mean: 2, scale: 1 });

  const probabilities = split.train.map((row) => predict(aggregator, row.judgments, row.extras).probability);
  const slope = split.train.map((row, at) => (row.up - probabilities[at]) * ((row.extras.cycle ?? 2) - 2));
  expect(term.coefficient).toBeCloseTo(aggregator.c * sum(slope), 8);
  expect(aggregator.threshold).toBeCloseTo(sum(probabilities) / 180, 12);
  expect([...probabilitiesOf(aggregator, split.train)]).toEqual(probabilities);
  for (const [at, { judgments, extras }] of split.train.entries()) {
    const logOdds = Math.log(probabilities[at] / (1 - probabilities[at]));
    expect(sum(Object.values(contributionsOf(aggregator, judgments, extras)))).toBeCloseTo(logOdds, 10);
  }
});

test('there is none without an input that varies, and a taken name is refused', () => {
  const fitWith = (make) => fitAndChoose(splitByDate(withExtras(simulatedAgents({ n: 100 }), make)));
  expect(fitWith(() => ({ constant: 1, missing: null })).combined_aggregator).toBeNull();
  for (const name of ['risk', 'baseline', 'risk_log_odds'])
    expect(() => fitWith((_, at) => ({ [name]: at }))).toThrow(`The feature "${name}" has a name`);
});

test('an informative extra is chosen and helps, and the test rows have no say', () => {
  const { normal } = seeded(7);
  const rows = withExtras(simulatedAgents({ n: 1500, edge: [0.1] }), (row) => ({
    told: Math.sign(row.return) + normal(),
  }));
  const trial = trialOf(splitByDate(rows));
  // The best rule on a shift of one deviation is right 84.1% of the time.
  expect(verdictOf(trial)).toMatchObject({
    method: 'combined_aggregator',
    outcome: 'above_chance',
    balanced_accuracy: expect.closeTo(0.841, 1),
  });
  const spoilt = rows.map((row, at) =>
    at < 1200 ? row : { ...row, return: -row.return, extras: { told: at } },
  );
  expect(trialOf(splitByDate(spoilt)).fit).toEqual(trial.fit);
});

test('useless extras claim a signal no more often than luck does', () => {
  const trials = Array.from({ length: 30 }, (_, seed) => {
    const { normal } = seeded(1000 + seed);
    const noise = () => Object.fromEntries([...'abcdefgh'].map((name) => [name, normal()]));
    return trialOf(splitByDate(withExtras(simulatedAgents({ n: 1000, seed, edge: [], perDay: 4 }), noise)));
  });
  expect(trials.filter(({ fit }) => methodOf(fit.chosen) === 'combined_aggregator').length).toBeGreaterThan(
    0,
  );
  // At 2.5% each, four or more in 30 has a chance of 0.6%.
  expect(trials.filter((trial) => verdictOf(trial).outcome === 'above_chance').length).toBeLessThan(4);
});
