import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { writeResults } from '../../apps/operations/results/write-results.ts';
import { evaluate } from '../../core/evaluation/evaluate.ts';
import { splitByDate } from '../../core/evaluation/split.ts';
import { trialOf } from '../../core/evaluation/trial.ts';
import { verdictOf } from '../../core/evaluation/verdict.ts';
import { scratchFolder, tribunal } from '../support/cli.ts';
import { runFacts } from '../support/judged-rows.ts';
import { simulatedAgents } from '../support/simulated-agents.ts';

function within(digits, expected) {
  if (typeof expected === 'number') return expect.closeTo(expected, digits);
  if (Array.isArray(expected)) return expected.map((value) => within(digits, value));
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

test("the probability aggregator, its baselines, AUC, Brier score and calibration are scikit-learn's", async () => {
  const [rows, folder] = [simulatedAgents({ n: 3000, drift: 0.3 }), scratchFolder()];
  const study = evaluate(rows);
  await writeResults(folder, { facts: runFacts(), rows, study });
  const oracle = fileURLToPath(new URL('sklearn_oracle.py', import.meta.url));
  const expected = execFileSync(process.env.REFERENCE_PYTHON, [oracle, join(folder, 'judgments.csv')]);
  expect(study.evaluation).toMatchObject(within(5, JSON.parse(expected)));
});

// One agent with an edge of 0.2533 gives a best possible balanced accuracy of 0.600.
test.each([
  ['no signal', { n: 1000, perDay: 4, edge: [0, 0, 0] }, 0, 0.07],
  [
    'no signal, 10 test days that move as one',
    { n: 1000, perDay: 20, edge: [0, 0, 0], mood: 1, echo: 1 },
    0,
    0.07,
  ],
  ['0.60 on 1,000 test rows', { n: 5000, edge: [0, 0.2533, 0] }, 0.8, 1],
])(
  'over 200 simulations with %s, the verdict claims a signal as often as it should',
  (name, world, least, most) => {
    const verdicts = Array.from({ length: 200 }, (_, seed) =>
      verdictOf(trialOf(splitByDate(simulatedAgents({ ...world, seed })))),
    );
    const share = (outcome) => verdicts.filter((verdict) => verdict.outcome === outcome).length / 200;
    console.log(`${name}: better than chance ${share('above_chance')}, worse ${share('below_chance')}`);
    expect(share('inconclusive')).toBe(0);
    expect(share('above_chance')).toBeGreaterThanOrEqual(least);
    expect(share('above_chance')).toBeLessThanOrEqual(most);
  },
);
