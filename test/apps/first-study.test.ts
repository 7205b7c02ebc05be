import { readFileSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { installation } from '../support/installation.ts';
import { follow } from '../support/manual.ts';

const PAGE = 'docs/first-study.md';

test('the first study runs as the manual has it', async () => {
  const { folder, env, csv, server } = await installation();
  symlinkSync(resolve('examples'), join(folder, 'examples'));
  const printed = [];
  for (const [, heading] of readFileSync(PAGE, 'utf8').matchAll(/^## (\d.*)/gm))
    printed.push((await follow(PAGE, heading, { cwd: folder, env })).stdout);
  const [summary, , , answers] = printed;
  const read = (name) => readFileSync(join(folder, 'results', 'study', name), 'utf8');

  expect(summary).toMatch(/No verdict.*match 40 of 40.*lack a figure.*car_2_20 \(1\).*momentum \(1\)/s);
  expect(server.callCount).toBe(120);
  expect(read('table.tex')).toMatch(/Rows & 39 & 39 & 39.*less the benchmark's/s);
  expect(read('table.tex')).not.toMatch(/untested|n\/a/);
  expect(answers).toMatch(/car_2_10.*from a market model.*released_at>=2024-04-01/s);

  const [{ score, fifths, top_less_bottom }] = JSON.parse(read('evaluation.json')).drift.scores;
  expect(top_less_bottom.path.at(-1).interval).toBeNull();
  expect(read('report.html')).toContain('even a steep line may be chance');
  const points = csv('results', 'study', 'export', 'drift.csv').filter(
    (point) => point.score === score && point.day === '0',
  );
  expect(
    points.map(({ mean, low, high }) => [Number(mean), low ? [Number(low), Number(high)] : null]),
  ).toEqual([...fifths, top_less_bottom].map(({ path }) => [path[5].mean, path[5].interval]));
});
