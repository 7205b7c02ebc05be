import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { asyncBufferFromFile, parquetMetadataAsync, parquetReadObjects } from 'hyparquet';
import { expect, test } from 'vitest';
import { readPrompts } from '../../apps/operations/models/freeze-setup.ts';
import { latexTables, markdownTables } from '../../apps/operations/results/export-tables.ts';
import { evaluate } from '../../core/evaluation/evaluate.ts';
import { readReply, VIOLATION } from '../../core/judgment/reply.ts';
import { jsonLines, scratchFolder, tribunal } from '../support/cli.ts';
import { desk, readCsv, releases, withWeeklyReturns } from '../support/desk.ts';
import { runFacts } from '../support/judged-rows.ts';
import { completion, saying } from '../support/model-server.ts';

const FORMULA = '=1+1 "quoted", é\nsecond line';
const KEY = 'sk-not-for-the-bundle';

/** More rows than one page of a bundle, with their own returns; one of them cannot be read. */
function studyRows() {
  const rows = withWeeklyReturns(releases(60), '2023-01-03', (at) => Math.sin(at * at + 1) / 50);
  rows[0].id = '=first';
  rows[5].text += ' A loss came. '.repeat(200);
  return [...rows, { id: 'broken', ticker: 'ZZQA', released_at: 'soon', text: 'Sales rose.' }];
}

test('every format holds the rows of the result files, and the bundle reproduces every figure elsewhere', async () => {
  const behave = ({ prompt }) => {
    if (prompt.includes('number 1.')) return completion({ label: 'positive', rationale: FORMULA });
    if (prompt.includes('number 2.')) return saying('No JSON here.');
    if (prompt.includes('number 3.')) return completion({ label: 'negative', rationale: 'So.' });
  };
  const models = [{ id: '/srv/private/small.gguf', owned_by: 'vllm', root: 's3://private-host/weights/' }];
  const { folder, database, server, run, file, csv } = await desk({
    rows: studyRows(),
    server: { behave, models },
    env: { TRIBUNAL_LLM_KEY: KEY },
  });
  const words = join(folder, 'words.csv');
  writeFileSync(words, 'word,category\nrose,positive\nloss,negative\n');
  const settings = ['--dictionary', words, '--cost-bps', '25', '--model-released', '2024-01-15'];
  const scored = await run(
    '--profile',
    'paper',
    '--target',
    'reaction',
    '--max-input-tokens',
    '100',
    ...settings,
  );
  expect(scored.code, scored.stderr).toBe(0);
  const asked = server.calls.map(({ prompt }) => prompt);
  const out = join(folder, 'export');
  const exporting = (...flags) =>
    tribunal(['export', '--out', out, ...flags], { env: { DATABASE_URL: database.url } });
  const exported = await exporting(...settings);
  expect(exported.code, exported.stderr).toBe(0);
  expect(exported.stdout.trim().split('\n').sort()).toEqual(readdirSync(out).map((name) => join(out, name)));
  expect(server.calls).toHaveLength(asked.length);
  const read = (...path) => readFileSync(join(...path), 'utf8');

  for (const table of ['predictions', 'judgments', 'unscored', 'positions']) {
    expect(read(out, `${table}.csv`)).toBe(file(`${table}.csv`));
    const lines = jsonLines(read(out, `${table}.jsonl`));
    const asCell = (value) => String(value ?? '').replace(/^=/, "'=");
    expect(lines.map((line) => Object.entries(line).map(([name, value]) => [name, asCell(value)]))).toEqual(
      csv(`${table}.csv`).map(Object.entries),
    );
    const typed = (name, value) =>
      value && table !== 'unscored' && /(released_at|cut_off|^date|_date|_released)$/.test(name)
        ? new Date(value)
        : value;
    expect(
      await parquetReadObjects({ file: await asyncBufferFromFile(join(out, `${table}.parquet`)) }),
    ).toEqual(
      lines.map((line) =>
        Object.fromEntries(Object.entries(line).map(([name, value]) => [name, typed(name, value)])),
      ),
    );
  }
  expect(jsonLines(read(out, 'predictions.jsonl'))[1]).toMatchObject({
    risk_rationale: FORMULA,
    risk_confidence: 0.8,
  });
  const { schema } = await parquetMetadataAsync(await asyncBufferFromFile(join(out, 'judgments.parquet')));
  expect(
    Object.fromEntries(schema.map((field) => [field.name, field.converted_type ?? field.type])),
  ).toMatchObject({
    finbert_tone: 'DOUBLE',
    finbert_label: 'UTF8',
    return_date: 'DATE',
    tokens_cut: 'INT32',
  });

  const evaluation = JSON.parse(file('evaluation.json'));
  const accuracy = evaluation.methods.majority_vote.accuracy.toFixed(3);
  expect(read(out, 'tables.md')).toContain(`| Majority vote | ${accuracy} |`);
  expect(read(out, 'tables.tex')).toContain(`Majority vote & ${accuracy} &`);

  const bundle = scratchFolder();
  cpSync(join(out, 'bundle'), bundle, { recursive: true });
  const again = await tribunal(['evaluate', '--judgments', 'judgments.csv', '--json'], { cwd: bundle });
  expect(again.stdout).toBe(read(bundle, 'evaluation.json'));
  expect(evaluation).toMatchObject(JSON.parse(again.stdout));
  expect(JSON.parse(read(bundle, 'coefficients.json')).aggregator.coefficients).toEqual(
    evaluation.aggregator.coefficients,
  );

  const judgments = readCsv(join(bundle, 'judgments.csv'));
  const texts = jsonLines(read(bundle, 'texts.jsonl'));
  const prompts = await readPrompts({ prompts: join(bundle, 'prompts') });
  const answers = jsonLines(read(bundle, 'replies.jsonl'));
  expect(answers).toHaveLength(180);
  expect(texts[5].text.length).toBeGreaterThan(3 * texts[5].input.length);
  for (const { row, id, agent, replies, judgment } of answers) {
    const replayed = replies.map((reply) => readReply(reply, 'logprobs').judgment).find(Boolean) ?? VIOLATION;
    expect(replayed).toEqual(judgment);
    expect(judgments[row - 1]).toMatchObject({
      id: id.replace('=', "'="),
      [`${agent}_label`]: replayed.label,
      [`${agent}_confidence`]: String(replayed.confidence),
      [`${agent}_p_negative`]: String(replayed.probabilities.negative ?? ''),
    });
    expect(asked).toContain(prompts[agent].before + texts[row - 1].input + prompts[agent].after);
  }
  expect(new Set(answers.map(({ judgment }) => judgment.confidenceSource)).size).toBe(2);

  expect(JSON.parse(read(bundle, 'setup.json'))).toMatchObject({
    agents: { risk: { model: { name: 'small.gguf', revision: 'weights' } } },
    account: { found: 61, scored: 60, excluded: 1 },
  });
  for (const name of readdirSync(bundle).filter((each) => each !== 'prompts'))
    for (const secret of [KEY, folder, '127.0.0.1', 'private'])
      expect(read(bundle, name)).not.toContain(secret);

  const none = await exporting('--from', '2030-01-01');
  expect([none.code, none.stderr]).toEqual([1, expect.stringContaining('no scored disclosure')]);
});

test('an unknown format is refused with the list of formats', async () => {
  const { code, stderr } = await tribunal(['export', '--format', 'csv,xlsx']);
  expect([code, stderr]).toEqual([1, expect.stringContaining('csv, jsonl, parquet')]);
});

test("users' text stays text in Markdown and LaTeX", () => {
  const notices = ['[a](b) <i>|*_`\n\n# 5% & $x^2~ \\input{y} --z -0.5'];
  const results = { facts: runFacts({ notices }), study: evaluate([]) };
  expect(markdownTables(results)).toContain(
    '\\[a\\](b) \\<i\\>\\|\\*\\_\\` \\# 5% \\& \\$x^2\\~ \\\\input{y} --z -0.5\n',
  );
  expect(latexTables(results)).toContain(
    '{[}a](b) \\textless{}i\\textgreater{}\\textbar{}{*}\\_` \\# 5\\% \\& \\$x\\textasciicircum{}2\\textasciitilde{} \\textbackslash{}input\\{y\\} -{}-z $-$0.5\n',
  );
});
