import { expect, test } from 'vitest';
import { headProbabilities, trainHead } from '../../../workers/inference/head/head.ts';
import { minimise } from '../../../workers/inference/head/minimise.ts';

const noise = (seed) => Math.sin(seed * seed * 12.9898);

test('the lowest point of a narrow valley is found', () => {
  const steepness = [1, 30, 1000];
  const lowest = minimise(
    (point) => ({
      value: point.reduce((sum, x, at) => sum + steepness[at] * (x - at) ** 2, 1),
      slope: point.map((x, at) => 2 * steepness[at] * (x - at)),
    }),
    Float64Array.of(5, 5, 5),
  );
  expect([...lowest]).toEqual([0, 1, 2].map((x) => expect.closeTo(x, 3)));
});

test('a head learns from inputs of any size, past one that never varies', () => {
  const examples = Array.from({ length: 150 }, (_, at) => ({
    embedding: [1000 + (at % 3 === 0) + noise(at) / 5, 1e-3 * ((at % 3 === 1) + noise(at + 1) / 5), 7],
    label: 'abc'[at % 3],
  }));
  const head = trainHead([...'abc'], examples.slice(0, 90), examples.slice(90, 120));
  for (const { embedding, label } of examples.slice(120))
    expect(headProbabilities(head, embedding)[label]).toBeGreaterThan(0.9);
});

test("where the inputs say nothing, a head gives the labels' shares, and is not sure of noise", () => {
  const exampleAt = (at) => ({
    embedding: Array.from({ length: 60 }, (_, input) => noise(60 * at + input)),
    label: at % 4 === 0 ? 'rare' : 'usual',
  });
  const examples = Array.from({ length: 140 }, (_, at) => exampleAt(at));
  const head = trainHead(['rare', 'usual'], examples.slice(0, 80), examples.slice(80, 120));
  for (const { embedding } of examples.slice(120))
    expect(Math.abs(headProbabilities(head, embedding).rare - 0.25)).toBeLessThan(0.1);
});
