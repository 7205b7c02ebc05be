import { expect, test } from 'vitest';
import { PAPER_FEATURES } from '../../../core/aggregator/features.ts';
import { fitScaler } from '../../../core/aggregator/scaler.ts';
import { confidenceVote, labelCounts, majorityLabel } from '../../../core/aggregator/votes.ts';
import { panel } from '../../support/judged-rows.ts';

function featuresOf(judgments) {
  const values = PAPER_FEATURES.values(Object.values(judgments));
  return Object.fromEntries(
    PAPER_FEATURES.names(Object.keys(judgments)).map((name, at) => [name, values[at]]),
  );
}

test.each([
  ['-', [0.5], [-1, 0.5, -1, 0, 0, 1, 1, 0, 1]],
  ['+-', [0.25, 0.75], [1, -1, 0.25, 0.75, 0, 1, 0, 1, 1, 0.5, 0, 1]],
  ['+--', [0.5, 0.875, 0.25], [1, -1, -1, 0.5, 0.875, 0.25, -1, 1, 0, 2, 2, 0.375, 0, 1, 0]],
  ['++0-', [0.5, 0.25, 0, 1], [1, 1, 0, -1, 0.5, 0.25, 0, 1, 0, 2, 1, 1, 2, 0.5, 0, 0, 0, 1]],
  ['+0+-+', [0, 0.5, 1, 0, 0.75], [1, 0, 1, -1, 1, 0, 0.5, 1, 0, 0.75, 1, 3, 1, 1, 3, 0.25, 0, 0, 1, 0, 0]],
])('the features of %s at %j', (signs, confidences, values) => {
  expect(Object.values(featuresOf(panel(signs, confidences)))).toEqual(values);
});

test.each([
  [[0.7, 0.7, 0.7], 'performance'],
  [[0.2, 0.7, 0.7], 'guidance'],
  [[0.7, 0.2, 0.7], 'performance'],
])('a tie in %j for most confident goes to %s', (confidences, agent) => {
  const features = featuresOf(panel('+0-', confidences));
  expect(Object.keys(features).filter((name) => name.endsWith('most_confident') && features[name])).toEqual([
    `${agent}_most_confident`,
  ]);
  expect(features.confidence_gap).toBe(0);
});

test.each([
  ['+-+', 'positive'],
  ['0--', 'negative'],
  ['00+', 'neutral'],
  ['+0-', 'neutral'],
  ['-', 'negative'],
  ['+0', 'neutral'],
  ['++0-', 'neutral'],
  ['--0-', 'negative'],
  ['--00+', 'neutral'],
  ['--+++', 'positive'],
])('the majority of %s is %s', (signs, label) => {
  expect(majorityLabel(labelCounts(Object.values(panel(signs))))).toBe(label);
});

test.each([
  ['+--', [0.9, 0.4, 0.4], true],
  ['++-', [0.4, 0.4, 0.9], false],
  ['000', [0.9, 0.9, 0.9], false],
  ['++-', [0.1, 0.2, 0.3], false],
  ['++-', [0.1, 0.200001, 0.3], true],
  ['+00', [1e-20, 0.9, 0.9], true],
  ['+', [0.1], true],
  ['+++--', [0.3, 0.3, 0.3, 0.5, 0.5], false],
  ['+00', [0, 0.9, 0.9], false],
])('the confidence vote of %s at %j is up: %s', (signs, confidences, up) => {
  expect(confidenceVote(panel(signs, confidences))).toBe(up);
});

test('the scaler takes the population deviation', () => {
  expect(fitScaler([2, 4, 4, 4, 5, 5, 7, 9])).toEqual({ mean: 5, scale: 2 });
});

test('a constant is only centred, however many rows repeat it', () => {
  expect(fitScaler(Array(200_000).fill(0.9))).toEqual({ mean: 0.9, scale: 1 });
  expect(fitScaler([0.9 - 0.8, 0.8 - 0.7, 0.3 - 0.2]).scale).toBe(1);
});
