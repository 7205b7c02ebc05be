// How often the verdict and the drift's band claim a signal, when 60-day windows overlap.
import { expect, test } from 'vitest';
import { driftOf } from '../../core/evaluation/drift.ts';
import { splitByDate } from '../../core/evaluation/split.ts';
import { trialOf } from '../../core/evaluation/trial.ts';
import { verdictOf } from '../../core/evaluation/verdict.ts';
import { PAPER_ROSTER } from '../../core/panel/roster.ts';
import { simulatedMarket } from '../support/simulated-market.ts';
import { report } from './measure.ts';

const SIMULATIONS = Number(process.env.BENCH_SIMULATIONS ?? 200);
const AT_MOST = 0.07;

function claimsIn(world) {
  const claims = { better: 0, worse: 0, inconclusive: 0, drift: 0, byDaysAlone: 0 };
  for (let seed = 1; seed <= SIMULATIONS; seed++) {
    const rows = simulatedMarket({ ...world, seed });
    const trial = trialOf(splitByDate(rows));
    const { outcome } = verdictOf(trial);
    const test = trial.split.test.map((row) => ({ ...row, window: undefined }));
    const unblocked = verdictOf({ ...trial, split: { ...trial.split, test } }).outcome;
    const unfitted = { aggregator: null, samples: [] };
    const { scores } = driftOf(rows, unfitted, PAPER_ROSTER.slice(0, 1), rows[0].windows.plan);
    const [low, high] = scores[0].top_less_bottom.windows.car_1_60.interval;
    claims.better += outcome === 'above_chance';
    claims.worse += outcome === 'below_chance';
    claims.inconclusive += outcome === 'inconclusive';
    claims.drift += low > 0 || high < 0;
    claims.byDaysAlone += unblocked !== 'indistinguishable';
  }
  return Object.fromEntries(Object.entries(claims).map(([name, n]) => [name, n / SIMULATIONS]));
}

test.each([
  ['10 years', {}],
  ['6 years', { quarters: 24 }],
  ['10 years of short seasons', { season: 20 }],
  ['10 years, with tones that are all the industry', { herding: 1 }],
])('no signal in %s', (name, world) => {
  const claims = claimsIn(world);
  report(`no signal in ${name}`, claims);
  expect(claims.inconclusive).toBe(0);
  expect(claims.better + claims.worse).toBeLessThanOrEqual(AT_MOST);
  expect(claims.drift).toBeLessThanOrEqual(AT_MOST);
});

test('a signal in 10 years', () => {
  const claims = claimsIn({ drift: 0.002 });
  report('a signal in 10 years', claims);
  expect(claims.better).toBeGreaterThan(0.5);
});
