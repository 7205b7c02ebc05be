// `regress` on a large table, and how often it claims a signal where there is none.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'csv-stringify/sync';
import { expect, test } from 'vitest';
import { scratchFolder } from '../support/cli.ts';
import { falseClaims, simulatedPanel } from '../support/simulated-panel.ts';
import { report, timed } from './measure.ts';

const SIMULATIONS = 1000;

test('three regressions on 200,000 rows of 60 columns', async () => {
  const unused = Object.fromEntries(Array.from({ length: 54 }, (_, at) => [`other_${at}`, at / 7]));
  const rows = simulatedPanel({ firms: 5000, years: 10 });
  const path = join(scratchFolder(), 'judgments.csv');
  const [heading, cells] = [Object.keys(unused), Object.values(unused)].map((each) => each.join());
  const lines = stringify(rows, { header: true }).trimEnd().split('\n');
  writeFileSync(path, lines.map((line, at) => `${line},${at === 0 ? heading : cells}`).join('\n'));
  const formulas = ['', '| ticker + year', '| ticker + return_date'].map(
    (bar) => `car ~ score + size ${bar}`,
  );
  const flags = ['--judgments', path, '--overlap', '60', '--json'];
  const { stdout, seconds, megabytes } = await timed(['regress', ...formulas, ...flags]);
  expect(JSON.parse(stdout).models.map(({ n }) => n)).toEqual([200_000, 200_000, 200_000]);
  report('regress', { rows: rows.length, seconds, megabytes });
});

test.each([
  ['car ~ score', 0],
  ['car ~ score | ticker + year', 0],
  ['car ~ score', 1],
  ['car ~ score | ticker + year', 1],
])('%s seldom finds a signal in 60-day windows that have none, with a common mood of %i', (formula, mood) => {
  const shares = falseClaims(formula, { mood }, SIMULATIONS);
  report('regress, no signal', { formula, mood, simulations: SIMULATIONS, ...shares });
  expect(shares.tested).toBeGreaterThan(0.99);
  expect(shares.claimed).toBeLessThan(0.065);
});
