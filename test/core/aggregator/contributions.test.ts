import fc from 'fast-check';
import { expect, test } from 'vitest';
import { AGGREGATORS, FEATURES } from '../../../core/aggregator/aggregator.ts';
import { contributionsOf } from '../../../core/aggregator/contributions.ts';
import { predict } from '../../../core/aggregator/predict.ts';
import { agentsFor, panel } from '../../support/judged-rows.ts';

const term = (feature, coefficient) => ({ feature, coefficient, mean: 0, scale: 1 });

test.each([
  ['-', [-1]],
  ['++', [1 / 2, 1 / 2]],
  ['++-', [1 / 2, 1 / 2, 0]],
  ['+0++', [1 / 3, 0, 1 / 3, 1 / 3]],
  ['--+--', [-1 / 4, -1 / 4, 0, -1 / 4, -1 / 4]],
])('the majority of %s is shared by the agents that make it', (signs, shares) => {
  const agents = agentsFor(signs.length);
  const aggregator = { c: 1, intercept: 0.25, terms: [term('majority_label', 1)], agents };
  const parts = contributionsOf(aggregator, panel(signs, [0.5, 0.5, 0.5, 0.5, 0.5]));
  expect(Object.keys(parts)).toEqual(['baseline', ...agents]);
  expect(Object.values(parts)).toEqual([0.25, ...shares].map((share) => expect.closeTo(share, 12)));
});

test('of a large panel are exact for its own terms, and near for those that mix agents', () => {
  const agents = agentsFor(20);
  const aggregator = {
    c: 1,
    intercept: 0,
    terms: [term('majority_label', 1), term('voter19_label', 2)],
    agents,
  };
  const parts = contributionsOf(aggregator, panel('+'.repeat(12) + '-'.repeat(8), Array(20).fill(0.5)));
  for (const agent of agents.slice(0, 12)) expect(Math.abs(parts[agent] - 1 / 12)).toBeLessThan(0.08);
  expect([parts.voter18, parts.voter19]).toEqual([0, expect.closeTo(-2, 12)]);
});

test('add up to the log-odds of either aggregator, for any panel', () => {
  const share = fc.integer({ min: 0, max: 20 }).map((twentieths) => twentieths / 20);
  const voters = fc.array(fc.tuple(fc.constantFrom('+', '0', '-'), share), {
    minLength: 1,
    maxLength: 24,
    size: 'max',
  });
  const property = fc.property(voters, fc.constantFrom(...AGGREGATORS), (said, method) => {
    const agents = agentsFor(said.length);
    const judgments = panel(
      said.map(([sign]) => sign),
      said.map(([, confidence]) => confidence),
    );
    const terms = FEATURES[method]
      .names(agents)
      .map((name, at) => ({ ...term(name, Math.sin(at) / 5), mean: 0.4 }));
    const aggregator = {
      c: 1,
      intercept: -0.3,
      terms,
      agents,
      threshold: method === 'aggregator' ? undefined : 0.5,
    };
    const total = Object.values(contributionsOf(aggregator, judgments)).reduce((sum, part) => sum + part);
    const { probability } = predict(aggregator, judgments);
    expect(total).toBeCloseTo(Math.log(probability / (1 - probability)), 9);
  });
  fc.assert(property, { seed: 1, numRuns: 40 });
});

test('of the vote are its terms', () => {
  expect(contributionsOf(null, panel('+0-'))).toEqual({
    baseline: 0,
    performance: 0.9,
    guidance: 0,
    risk: -0.3,
  });
});
