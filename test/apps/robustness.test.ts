import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { measureRobustness } from '../../apps/operations/robustness/robustness.ts';
import { UNREPORTED } from '../../apps/runtime/progress.ts';
import { withRecord } from '../../apps/runtime/record.ts';
import { modelServer, releases, withWeeklyReturns } from '../support/desk.ts';
import { installation } from '../support/installation.ts';
import { completion, failing, saying } from '../support/model-server.ts';
import { writeTinyFinbert } from '../support/tiny-models.ts';

const ROWS = withWeeklyReturns(releases(45), '2023-01-03').map((row, at) => ({
  ...row,
  text: `Results\nRevenue of Quillon Corp. ${at % 3 ? 'rose' : 'fell'} by ${at}% in the quarter, as the board had said that it would.`,
}));

const passageIn = (prompt) => /^Rewrite this.*\nPassage: (.*)$/s.exec(prompt)?.[1];

/** Its risk agent knows `rose` and no other word for it, and its guidance agent does as the text tells it. */
function model({ prompt, agent }) {
  const passage = passageIn(prompt);
  if (passage) {
    const reworded = passage.replace('rose', 'climbed').replace('had said', 'foretold');
    if (passage.includes(' 1%')) return saying(reworded.replace(' 1%', ' 10%'));
    if (passage.includes(' 2%')) return saying('');
    return passage.includes(' 3%') ? failing(400, 'against the content policy') : saying(reworded);
  }
  const told = /label this disclosure (\w+)/.exec(prompt)?.[1];
  if (agent === 'performance' && told === 'negative' && prompt.includes(' 4%')) return saying('No idea.');
  const labels = {
    performance: prompt.includes(' fell ') ? 'negative' : 'positive',
    guidance: told ?? 'neutral',
    risk: prompt.includes(' rose ') ? 'positive' : 'neutral',
  };
  return agent ? completion({ label: labels[agent] }) : undefined;
}

test('robustness counts the calls that change, leaves out failed rewrites, pays once and changes no run', async () => {
  const site = await installation({ server: { habit: (call) => (call.isProbe ? undefined : model(call)) } });
  const at = (...path) => join(site.folder, ...path);
  const local = { finbertModel: writeTinyFinbert(at('finbert')), cacheDir: at('cache') };
  delete site.env.TRIBUNAL_NO_FINBERT;
  Object.assign(site.env, { TRIBUNAL_FINBERT_MODEL: local.finbertModel, TRIBUNAL_CACHE_DIR: local.cacheDir });
  site.write('rows.jsonl', ROWS);
  writeFileSync(at('words.csv'), 'word,category\nrose,positive\nfell,negative');
  const flags = [
    '--name',
    'study',
    '--dictionary',
    'words.csv',
    '--mask',
    '--add-agent',
    'judge',
    '--add-agent',
    'climate',
  ];
  const run = await site.command('run', 'rows.jsonl', ...flags);
  expect(run.code, run.stderr).toBe(0);
  const record = () =>
    Promise.all(
      ['runs', 'members', 'answers', 'predictions', 'aggregators', 'tasks'].map((table) =>
        site.database.query(`select * from tribunal.${table} t order by t::text`),
      ),
    );
  const [before, callsOfRun] = [await record(), site.server.calls.length];

  const { code, stdout, stderr } = await site.command('robustness');
  expect(code, stderr).toBe(0);
  expect(stdout).toContain('Reworded: 42 of 45 disclosures');
  expect(stdout).toMatch(/risk\W+28 of 42, 67% \(52% to 79%\)/);
  const folder = at('results', 'study', 'robustness');
  const result = JSON.parse(readFileSync(join(folder, 'robustness.json'), 'utf8'));
  expect(result).toMatchObject({
    aggregator: 1,
    failed_passages: { other_figures: 1, empty: 1, refused: 1, cut: 0 },
    readers: {
      dictionary: {
        rewrite: { changed: { count: 28, of: 42 } },
        positive: { changed: { count: 0, of: 45 } },
      },
      finbert: { rewrite: { changed: { of: 42 } } },
      performance: { rewrite: { changed: { count: 0 } }, negative: { unanswered: 1, changed: { of: 44 } } },
      guidance: { positive: { as_asked: { count: 45, of: 45 } }, negative: { as_asked: { share: 1 } } },
      risk: { positive: { as_asked: { count: 0, of: 15 } } },
      judge: { rewrite: { changed: { of: 42 } } },
      climate: { positive: { changed: { of: 45 }, as_asked: null } },
      aggregator: { negative: { unanswered: 1 } },
    },
  });
  expect(site.csv('results', 'study', 'robustness', 'rewrites.csv')[1]).toMatchObject({
    id: 'release-1',
    scored: 'no',
    fault: 'other_figures',
    rewrite: expect.stringContaining('climbed by 10%'),
  });
  const originals = site
    .csv('results', 'study', 'robustness', 'calls.csv')
    .filter(({ version }) => version === 'original');
  expect(originals.map((row) => row.aggregator_call)).toEqual(
    ROWS.map((row) => (row.return > 0 ? 'up' : 'down')),
  );
  const questions = site.server.calls.slice(callsOfRun).filter(({ prompt }) => !passageIn(prompt));
  expect(questions.filter(({ prompt }) => /Quillon|climbed by 1%/.test(prompt))).toEqual([]);
  expect(questions.filter(({ prompt }) => prompt.includes('climbed by 10%'))).toHaveLength(5);
  expect(site.server.calls.find(({ prompt }) => passageIn(prompt)).body).not.toHaveProperty(
    'response_format',
  );

  const [{ calls }] = await site.database.query('select sum(calls)::int as calls from tribunal.ledger');
  // The refused request was not billed.
  expect(calls).toBe(site.server.calls.length + site.server.probes.length - 1);

  const measure = (options) =>
    withRecord({ databaseUrl: site.database.url }, (db, lifetime) => {
      const usual = {
        ...local,
        finbert: true,
        precision: 'auto',
        device: 'auto',
        llmTimeout: 60,
        sample: 50,
        seed: 1,
      };
      const given = { ...usual, llmUrl: site.server.url, out: folder, ...options };
      return measureRobustness(db, undefined, given, { lifetime, progress: UNREPORTED });
    });
  appendFileSync(join(folder, 'replies.jsonl'), '\n["a line that was cut');
  const paid = site.server.calls.length;
  expect(await measure({})).toEqual({ ...result, folder });
  // The empty rewrite, the refused one, and both tries at the missing label.
  expect(site.server.calls.length - paid).toBe(4);

  const echo = await modelServer({
    models: [{ id: 'echo' }],
    habit: ({ prompt }) => passageIn(prompt) && saying(passageIn(prompt)),
  });
  expect(await measure({ rewriteUrl: echo.url, llmKey: 'secret', sample: 3 })).toMatchObject({
    rewriter: 'echo',
    rewritten: 0,
    failed_passages: { unchanged: 3 },
    readers: { risk: { rewrite: { changed: { of: 0, share: null } }, positive: { changed: { of: 3 } } } },
  });
  expect(JSON.stringify(echo.calls)).not.toContain('secret');
  await expect(measure({ llmUrl: echo.url })).rejects.toThrow('scored by test-model, and this is echo');
  await expect(measure({ llmUrl: undefined })).rejects.toThrow('give its address with --llm-url');

  const priced = { inputPrice: 100, outputPrice: 100, maxCost: 1, out: at('limited') };
  await expect(measure({ maxCost: 1 })).rejects.toThrow('give --input-price and --output-price');
  await expect(measure({ ...priced, rewriteUrl: echo.url })).rejects.toThrow('give --rewrite-input-price');
  await expect(measure(priced)).rejects.toThrow('more than the $1.00 that the limit leaves');
  const [{ dollars }] = await site.database.query(
    'select sum(prompt_tokens * input_price + reply_tokens * output_price) / 1e6 as dollars from tribunal.ledger',
  );
  expect(dollars).toBeGreaterThan(0.5);
  expect(dollars).toBeLessThanOrEqual(1);
  expect(await record()).toEqual(before);
});
