import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { runCommand } from '../../apps/cli/commands/score.ts';
import { carryOut, planRun } from '../../apps/operations/runs/run.ts';
import { withPipeline } from '../../apps/runtime/connections.ts';
import { releases, withWeeklyReturns } from '../support/desk.ts';
import { installation } from '../support/installation.ts';

// Neither in the alphabet's order nor in that of length, which Postgres gives to keys.
const AGENTS = ['performance', 'guidance', 'risk', 'liquidity', 'esg'];
const SIGNS = { positive: 1, neutral: 0, negative: -1 };

test('five agents go through the pipeline, the votes, the aggregators and the report', async () => {
  const site = await installation();
  site.write('rows.jsonl', withWeeklyReturns(releases(60), '2023-01-03'));
  for (const [name, value] of Object.entries(site.env)) vi.stubEnv(name, value);
  const [rows, out] = [join(site.folder, 'rows.jsonl'), join(site.folder, 'out')];
  const command = runCommand().action(() => {});
  const options = {
    ...command.parse([rows, '--out', out, '--name', 'five'], { from: 'user' }).opts(),
    kind: 'run',
  };
  vi.unstubAllEnvs();
  const plan = await planRun([rows], options);
  for (const agent of AGENTS.slice(3))
    plan.prompts[agent] = { ...plan.prompts.risk, after: `\nJudge its ${agent}.` };
  const { results } = await withPipeline(options, (session) => carryOut(session, plan, options));

  expect(site.server.callCount).toBe(300);
  const predictions = site.csv('out', 'predictions.csv');
  expect(Object.keys(predictions[0]).flatMap((name) => /^(.*)_label$/.exec(name)?.[1] ?? [])).toEqual(AGENTS);
  for (const row of predictions) {
    const parts = [row.baseline, ...AGENTS.map((agent) => row[`${agent}_contribution`])].map(Number);
    const logOdds = Math.log(row.probability / (1 - row.probability));
    expect(parts.reduce((sum, part) => sum + part)).toBeCloseTo(logOdds, 3);
  }
  const votes = await site.database.query(`
    select m.public_id as id, p.up from tribunal.predictions p join tribunal.members m using (disclosure)
    where p.aggregator is null order by m.position`);
  const voteOf = (row) =>
    AGENTS.reduce((sum, agent) => sum + SIGNS[row[`${agent}_label`]] * row[`${agent}_confidence`], 0);
  expect(votes).toEqual(predictions.map((row) => ({ id: row.id, up: voteOf(row) > 0 })));
  expect(results.study.aggregator.agents).toEqual(AGENTS);

  const again = await site.command('report', 'five', '--out', 'again', '--tables');
  expect([again.code, again.stdout]).toEqual([0, expect.stringContaining('Liquidity')]);
  expect(site.csv('again', 'predictions.csv')).toEqual(predictions);
  expect((await site.status('five')).stages.map(({ stage }) => stage)).toContain('agent:esg');
});
