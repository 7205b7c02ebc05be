import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { tribunal } from '../support/cli.ts';

function within(digits, expected) {
  if (typeof expected === 'number') return expect.closeTo(expected, digits);
  return Object.fromEntries(Object.entries(expected).map(([key, value]) => [key, within(digits, value)]));
}

test("evaluate gives scikit-learn's split, C, coefficients and metrics on simulated judgments", async () => {
  const file = (extension) => join(process.env.REFERENCE_DATA, `simulated-judgments.${extension}`);
  const { aggregator, ...figures } = JSON.parse(readFileSync(file('expected.json'), 'utf8'));
  const { code, stdout, stderr } = await tribunal(['evaluate', '--judgments', file('csv'), '--json']);
  expect([code, stderr]).toEqual([0, '']);

  const evaluation = JSON.parse(stdout);
  expect(evaluation).toMatchObject(within(12, figures));
  expect(evaluation.aggregator).toMatchObject({ ...within(5, aggregator), c: aggregator.c });
});
