import { expect, test } from 'vitest';
import { predict } from '../../../core/aggregator/predict.ts';
import { panel } from '../../support/judged-rows.ts';

const aggregator = {
  c: 1,
  intercept: -1,
  terms: [
    { feature: 'risk_confidence', mean: 0.5, scale: 0.25, coefficient: Math.log(3) },
    { feature: 'guidance_label', mean: 0, scale: 1, coefficient: 1 },
  ],
};

test('an aggregator applies its own scaler to the features that it names', () => {
  expect(predict(aggregator, panel('-+-', [0.9, 0.1, 0.75]))).toEqual({
    probability: expect.closeTo(0.75, 12),
    up: true,
    method: 'aggregator',
  });
});

test('a probability of exactly one half is not up', () => {
  expect(predict(aggregator, panel('+++', [0.9, 0.9, 0.5]))).toMatchObject({ probability: 0.5, up: false });
});

test('without an aggregator the confidence vote stands in, with no probability', () => {
  expect(predict(null, panel('+--', [0.9, 0.4, 0.4]))).toEqual({
    probability: null,
    up: true,
    method: 'confidence_vote',
  });
});

test('an aggregator reads its own agents in its own order, whatever the panel', () => {
  const terms = [{ feature: 'legal_most_confident', mean: 0, scale: 1, coefficient: 2 }];
  const tied = panel('+++++', [0.9, 0.9, 0.5, 0.9, 0.5]);
  expect(predict({ ...aggregator, terms, agents: ['legal', 'risk'] }, tied).up).toBe(true);
  expect(predict({ ...aggregator, terms, agents: ['risk', 'legal'] }, tied).up).toBe(false);
});

test('an aggregator refuses a panel that lacks one of its agents', () => {
  expect(() => predict(aggregator, panel('++'))).toThrow(
    'The risk agent is needed, but the panel has only performance, guidance.',
  );
});
