// Each feature on a small input and on one ten times as large, with a model server that answers at once.
import { openAsBlob } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { batchServer } from '../support/batch-server.ts';
import { installation, until } from '../support/installation.ts';
import { saying } from '../support/model-server.ts';
import { serve } from '../support/served.ts';
import { writeTinyFinbert } from '../support/tiny-models.ts';
import { writeInputs } from './feature-inputs.ts';
import { report, rounded, timed } from './measure.ts';

const SCALES = (process.env.BENCH_SCALES ?? '1,10').split(',').map(Number);
const PAID = '--input-price 0.4 --output-price 1.6 --max-cost 10000';
const WINDOWS = '--windows 0:1,2:20,2:60';

/** The commands of a group run in order, on one record. */
const COMMANDS = {
  reading: [
    'inspect calls.jsonl --json',
    'inspect calls.parquet --json',
    'inspect turns.csv --json',
    'inspect long.jsonl --json --max-input-tokens 8000',
    'inspect pdfs --json --ticker T0 --released-at 2020-01-02',
    `inspect rows.csv --json --prices prices.csv ${WINDOWS} --factors factors.csv`,
  ],
  scoring: [
    'run calls.jsonl --dry-run --add-agent evasive,whole.txt',
    'run calls.jsonl --dictionary words.csv',
    'run calls.jsonl --add-agent evasive,whole.txt',
    'run calls.jsonl --add-agent climate,judge',
    'run long.jsonl --add-agent whole.txt',
    'robustness run-1 --sample SCALE',
    `run calls.jsonl --mask ${PAID}`,
    `run calls.jsonl ${PAID} --batch --llm-url BATCH_URL`,
  ],
  studying: [
    `run rows.csv --name study --prices prices.csv ${WINDOWS} --dictionary words.csv ${PAID}`,
    'report --out plain',
    `report --out fitted ${WINDOWS} --factors factors.csv --target car_2_20`,
    'report --out groups --controls controls.csv --where size>0.1 --by leverage',
    'regress car_2_60~risk_score+leverage+momentum|ticker+year --controls controls.csv --by size:3',
    'compare plain fitted groups',
    'export --format stata',
    'export --format parquet',
    'export --format csv,jsonl,latex',
    'export --format bundle',
    'spending',
  ],
  tone: [
    'tone calls.jsonl --no-finbert --dictionary words.csv --sentences --json',
    'tone sentences.csv --labelled --dictionary words.csv',
    'tone sentences.csv --explain --attention revenue --json',
    'tone sentences.csv --similarity',
    'tone sentences.csv --adapt adapted',
  ],
};

const PAGES = [
  '/?run=uploaded',
  '/runs/uploaded',
  '/runs/uploaded/7',
  '/firms/T7',
  '/verdicts.csv?run=uploaded',
  '/evaluation/judgments.csv?run=uploaded',
  '/evaluation?run=uploaded',
  '/api/spending',
];

/** Its rewrite of a passage is the passage with one word more. */
function rewriting({ prompt }) {
  const passage = /^Rewrite this.*\nPassage: (.*)$/s.exec(prompt)?.[1];
  return passage && saying(`So, ${passage}`);
}

describe.each(SCALES)('at scale %i', (scale) => {
  async function site() {
    const installed = await installation({ server: { keepCalls: false, habit: rewriting } });
    const { folder, env } = installed;
    env.TRIBUNAL_CACHE_DIR = join(folder, 'cache');
    env.TRIBUNAL_FINBERT_MODEL = writeTinyFinbert(join(folder, 'finbert'));
    return { ...installed, rows: writeInputs(folder, scale) };
  }

  test.each(Object.keys(COMMANDS))('%s', async (group) => {
    const { start } = await site();
    const { url } = await batchServer();
    for (const command of COMMANDS[group]) {
      const args = command.replace('SCALE', scale).replace('BATCH_URL', url).split(' ');
      const { seconds, processorSeconds, megabytes } = await timed(args, start);
      report(command, { scale, seconds, processorSeconds, megabytes });
    }
  });

  test('serving', async () => {
    const installed = await site();
    const server = await serve(installed, ['--with-workers']);
    await server.ready();
    const time = async (name, work) => {
      const started = performance.now();
      await work();
      report(name, { scale, seconds: rounded((performance.now() - started) / 1000) });
    };
    const send = async (path, options) => {
      const reply = await fetch(server.url + path, options);
      expect(reply.ok, await reply.text()).toBe(true);
    };
    const isDone = async () => (await server.get('/api/runs/uploaded')).state === 'done';
    const body = new FormData();
    body.set('files', await openAsBlob(join(installed.folder, 'rows.csv')), 'rows.csv');
    body.set('prices', await openAsBlob(join(installed.folder, 'prices.csv')), 'prices.csv');
    body.set('name', 'uploaded');
    body.set('windows', '0:1, 2:20');
    await time('an upload, to its estimate', () => send('/backfills/files', { method: 'POST', body }));
    body.set('start', 'yes');
    await time('an upload, to its start', () => send('/backfills/files', { method: 'POST', body }));
    await time('an upload, to its end', () => until(isDone, 600_000));
    for (const path of PAGES) await time(path, () => send(path));
    const posted = { method: 'POST', headers: { 'content-type': 'application/json' } };
    await time('/api/disclosures', () =>
      send('/api/disclosures', { ...posted, body: JSON.stringify({ rows: installed.rows }) }),
    );
  });
});
