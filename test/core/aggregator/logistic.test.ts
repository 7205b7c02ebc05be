import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fitLogistic } from '../../../core/aggregator/logistic.ts';

function fit(examples, c) {
  const rows = examples.map(({ inputs }) => [1, ...inputs]);
  const columns = rows[0].map((_, at) => Float64Array.from(rows, (row) => row[at]));
  const design = { columns, up: examples.map(({ up }) => up) };
  const [, [intercept, ...weights]] = fitLogistic(design, [c / 10, c]);
  return { intercept, weights };
}

test('the loss is summed and the intercept is penalised', () => {
  // With k rows, all up, the optimum has b = C·k / (1 + e^b). That is b = ln 3 when C·k = 4 ln 3.
  const model = fit(Array(4).fill({ inputs: [0], up: true }), Math.log(3));
  expect(model.intercept).toBeCloseTo(Math.log(3), 10);
  expect(model.weights[0]).toBeCloseTo(0, 10);
});

test('the gradient vanishes at the fit, for separable and collinear rows too', () => {
  const input = fc.integer({ min: -300, max: 300 }).map((value) => value / 100);
  const draws = fc.array(fc.tuple(input, input, fc.boolean()), { minLength: 1, maxLength: 80, size: 'max' });
  const property = fc.property(draws, fc.constantFrom(0.001, 1, 100), fc.boolean(), (rows, c, separable) => {
    const examples = rows.map(([a, b, up]) => ({ inputs: [a, b, a + b, 3], up: separable ? a > 0 : up }));
    const { intercept, weights } = fit(examples, c);
    const w = [intercept, ...weights];
    const gradient = [...w];
    for (const { inputs, up } of examples) {
      const x = [1, ...inputs];
      const probability = 1 / (1 + Math.exp(-x.reduce((sum, value, at) => sum + value * w[at], 0)));
      for (const [at, value] of x.entries()) gradient[at] += c * (probability - Number(up)) * value;
    }
    expect(Math.hypot(...gradient)).toBeLessThan(1e-7);
  });
  fc.assert(property, { seed: 7, numRuns: 300 });
});
