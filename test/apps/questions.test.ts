import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { releases, withWeeklyReturns } from '../support/desk.ts';
import { installation, until } from '../support/installation.ts';
import { completion, saying } from '../support/model-server.ts';
import { serve } from '../support/served.ts';

const row = (id, text) => ({ id, ticker: 'ZZQA', released_at: '2024-05-02T07:00:00-04:00', text });
const adding = (...agents) => agents.flatMap((agent) => ['--add-agent', agent]);

async function judged(site, name) {
  const rows = await site.database.query(`
    select j.agent, a.* from tribunal.judgments j left join tribunal.answers a on a.key = j.answer
    where j.setup = (select setup from tribunal.runs where name = '${name}')`);
  return Object.fromEntries(rows.map((each) => [each.agent, each]));
}

/** Submits with no model flags, and waits until the workers have nothing left to try. */
async function backfill(site, name, ...flags) {
  const { code, stderr } = await site.start(['backfill', 'rows.jsonl', '--name', name, ...flags], {
    TRIBUNAL_LLM_URL: '',
  }).done;
  expect(code, stderr).toBe(0);
  await settled(site);
  return stderr;
}

const settled = (site) =>
  until(
    async () => (await site.database.query("select from tribunal.tasks where state = 'ready'")).length === 0,
  );

test('a plain worker serves added agents, and only the new questions are paid for', async () => {
  const site = await installation({ store: 'redis' });
  site.write('rows.jsonl', [row('a', 'Sales rose by a tenth, and the company raised its outlook.')]);
  cpSync('prompts/default', join(site.folder, 'mine'), { recursive: true });
  writeFileSync(join(site.folder, 'mine', 'spare.txt'), 'Well?');
  await site.worker();
  expect(await backfill(site, 'three', '--prompts', 'mine')).toContain('spare.txt is not used');
  await backfill(site, 'more', ...adding('uncertainty', 'evasive', 'overall', 'judge'));

  expect(site.server.callCount).toBe(6);
  const { uncertainty, evasive, risk, judge } = await judged(site, 'more');
  expect(Object.keys(uncertainty.probabilities)).toEqual(['1', '2', '3', '4', '5']);
  expect(Object.values(uncertainty.probabilities).reduce((a, b) => a + b)).toBeCloseTo(1);
  expect(evasive.key).toBeNull();
  expect(judge.confidence_source).toBe('logprobs');
  expect(site.server.calls.find(({ prompt }) => prompt.includes('<views>')).prompt).toContain(
    `risk: ${risk.label}, because "${risk.rationale}"`,
  );
});

test('the judge gets rationales that the run does not want, and is asked again with a voter', async () => {
  const site = await installation({ store: 'redis' });
  site.write('rows.jsonl', [row('a', 'Sales rose by a tenth.')]);
  site.server.behave = ({ agent }) => (agent === 'risk' ? saying('No.') : undefined);
  await site.worker();
  await backfill(site, 'one', '--profile', 'paper', '--rationales', 'none', ...adding('judge'));
  site.server.behave = undefined;
  await site.command('retry', 'one');
  await settled(site);

  const views = site.server.calls.flatMap(
    ({ prompt }) => /<views>\n(.*)\n<\/views>/s.exec(prompt)?.[1] ?? [],
  );
  expect(views.map((lines) => lines.match(/^\w+(?=: \w+, because "Reason)/gm))).toEqual([
    ['performance', 'guidance'],
    ['performance', 'guidance', 'risk'],
  ]);
});

test('a whole text is the mean of its blocks, and a failure loses none that was paid for', async () => {
  const site = await installation({ store: 'redis' });
  const paragraph = (word) => `${word} sales rose in every region that we serve. `.repeat(12);
  site.write('rows.jsonl', [row('a', ['First', 'Second', 'Third'].map(paragraph).join('\n\n'))]);
  writeFileSync(join(site.folder, 'growth.txt'), '---\nlabels: [low, high]\nreads: whole\n---\nGrowth?');
  let isBroken = true;
  site.server.behave = ({ prompt }) => {
    if (!prompt.includes('Growth?')) return undefined;
    const [word] = /First|Second|Third/.exec(prompt);
    if (word === 'Third' && isBroken) return saying('No.');
    const probability = { First: 0.6, Second: 0.9, Third: 0.6 }[word];
    return completion({
      labels: ['low', 'high'],
      label: word === 'First' ? 'low' : 'high',
      probability,
      rationale: word,
    });
  };
  const flags = ['--profile', 'paper', '--max-input-tokens', '200', ...adding('growth.txt')];
  const estimated = await site.command('backfill', 'rows.jsonl', ...flags, '--dry-run', '--json');
  expect(JSON.parse(estimated.stdout).calls).toBe(3 + 3);
  const worker = await site.worker();
  await backfill(site, 'one', ...flags);
  expect(await judged(site, 'one')).not.toHaveProperty('growth');
  worker.child.kill('SIGKILL');
  isBroken = false;
  site.server.calls.length = 0;
  await site.worker();
  await site.command('retry', 'one');
  await settled(site);

  expect(site.server.calls.map(({ prompt }) => /First|Second|Third/.exec(prompt)[0])).toEqual(['Third']);
  expect((await judged(site, 'one')).growth).toMatchObject({
    label: 'high',
    rationale: 'Second',
    probabilities: { high: expect.closeTo(1.9 / 3, 1) },
  });
});

test('try measures the agreement with your labels, and refuses labels that begin with one token', async () => {
  const tokenize = ({ content }) => ({ tokens: content.match(/\W|\w{1,2}/g) });
  const site = await installation({
    store: 'embedded',
    server: { models: [{ id: 'test-model', owned_by: 'llamacpp' }], routes: { '/tokenize': tokenize } },
  });
  site.server.behave = () => completion({ labels: ['absent', 'passing', 'central'], label: 'central' });
  site.write('mine.jsonl', [
    { text: 'Floods closed the plant.', label: 'central' },
    { text: 'Sales rose.', label: 'absent' },
  ]);
  writeFileSync(join(site.folder, 'alike.txt'), '---\nlabels: [evident, evasive]\n---\nWell?');
  expect((await site.command('try', 'alike.txt', 'mine.jsonl')).stderr).toContain('alike.txt:2: the labels');
  expect(site.server.callCount).toBe(0);

  const { stdout } = await site.command('try', 'climate', 'mine.jsonl', '--labelled');
  expect(stdout).toContain('central, yours absent (absent 0.10, passing 0.10, central 0.80)\n  A reason.');
  expect(stdout).toMatch(/0\.500 .* climate agent/);
});

test("agents that read a call's questions share its blocks, masked, and the judge's page shows its real prompt", async () => {
  const site = await installation();
  const call = [
    'Zorvane Kites, Inc. (NYSE:ZZQA) Q1 2024 Earnings Conference Call',
    'Operator: Good day, and welcome to the earnings conference call.',
    'Pim Quillon (CEO): Kite sales fell by a fifth.',
    'Osk Fennimarsh (Analyst): Why did Zorvane Kites sell so little in March 2024?',
    'Pim Quillon (CEO): There was little wind.',
  ];
  site.write('rows.jsonl', [row('call', call.join('\n')), row('release', 'Sales rose by a tenth.')]);
  for (const name of ['mood', 'doubt'])
    writeFileSync(join(site.folder, `${name}.txt`), `---\nreads: questions\n---\nWhat of their ${name}?`);
  const { code, stderr } = await site.command(
    'run',
    'rows.jsonl',
    '--mask',
    ...adding('mood.txt', 'doubt.txt', 'judge'),
  );
  expect(code, stderr).toBe(0);

  const asked = site.server.calls.filter(({ prompt }) => prompt.includes('What of their'));
  expect(asked).toHaveLength(2);
  for (const { prompt } of asked) {
    expect(prompt).toContain('Why did [Firm A] sell so little');
    expect(prompt).not.toMatch(/Zorvane|2024|fifth|wind/);
  }
  const rows = site.csv('results/judgments.csv');
  expect(rows.map(({ id, mood_confidence_source }) => `${id} ${mood_confidence_source}`).sort()).toEqual([
    'call logprobs',
    'release absent',
  ]);
  const api = await serve(site, []);
  await api.ready();
  expect(await (await api.send('/runs/run-1/0')).body.text()).toMatch(/risk: \w+, because /);
});

test('the summary does not call a text cut that every agent read whole', async () => {
  const site = await installation();
  site.write('rows.jsonl', [row('a', 'Sales rose in every region that we serve.\n'.repeat(60))]);
  writeFileSync(join(site.folder, 'growth.txt'), '---\nreads: whole\n---\nGrowth?');
  const run = async (...dropped) => {
    const drops = dropped.flatMap((agent) => ['--drop-agent', agent]);
    const { stdout, stderr } = await site.command(
      'run',
      'rows.jsonl',
      '--max-input-tokens',
      '200',
      '--tables',
      ...adding('growth.txt'),
      ...drops,
    );
    return stdout + stderr;
  };
  expect(await run('performance', 'guidance')).toContain('The agents that get the cut text did not see');
  const whole = await run('performance', 'guidance', 'risk');
  expect(whole).toContain('No text was cut');
  expect(whole).not.toContain('did not see');
});

test('a live row is asked the added questions of the aggregator in service, and predicted with them', async () => {
  const site = await installation();
  writeFileSync(join(site.folder, 'demand.txt'), 'Is demand growing?');
  const api = await serve(site, ['--with-workers', ...adding('demand.txt', 'uncertainty')]);
  await api.ready();
  async function submit(body) {
    const { run } = await api.post('/api/disclosures', body);
    await api.reaches(run.name, 'done');
    return run.name;
  }
  await submit({ rows: withWeeklyReturns(releases(60), '2022-01-04') });
  await api.post('/api/aggregators/1/promote');
  const live = await submit({ live: true, rows: releases(1, 100) });

  expect(site.server.callCount).toBe(61 * 5);
  expect((await api.get(`/api/predictions?run=${live}`)).predictions).toMatchObject([
    { aggregator: 1, probability: expect.any(Number) },
  ]);
  await site.command('report', live, '--out', 'live');
  const [served] = site.csv('live/predictions.csv');
  expect(served.demand_label).toMatch(/^(?:positive|neutral|negative)$/);
  expect(served.uncertainty_label).toMatch(/^[1-5]$/);
  expect(served.demand_contribution).toMatch(/\d/);
});
