// `tone` on every sentence of the filings, from an empty sentence cache, with loading and cleaning included.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { jsonLines, scratchFolder, tribunal } from '../support/cli.ts';
import { FILINGS, peer, report, rounded, timed } from './measure.ts';

const MODEL = process.env.BENCH_FINBERT ?? 'yiyanghkust/finbert-tone';
const PEER_WAYS = (process.env.BENCH_FINBERT_WAYS ?? 'onnx-int8,openvino-int8,pipeline').split(',');
const PEER_SENTENCES = 1000;

test('FinBERT', async ({ skip }) => {
  const folder = scratchFolder();
  writeFileSync(join(folder, 'first.txt'), 'This sentence has the model downloaded and built.');
  const { stderr } = await tribunal(['tone', join(folder, 'first.txt'), '--finbert-model', MODEL]);
  skip(
    stderr.includes('cannot be downloaded'),
    `${MODEL} cannot be downloaded; name a folder in BENCH_FINBERT`,
  );

  const { stdout, seconds, megabytes } = await timed([
    'tone',
    FILINGS,
    '--json',
    '--sentences',
    '--finbert-model',
    MODEL,
  ]);
  const sentences = jsonLines(stdout).flatMap((document) => document.sentences);
  const distinct = new Set(sentences.map(({ text }) => text)).size;
  expect(distinct).toBeGreaterThan(0);
  const perSecond = rounded(sentences.length / seconds);
  const distinctPerSecond = rounded(distinct / seconds);
  report('FinBERT', {
    sentences: sentences.length,
    distinct,
    seconds,
    perSecond,
    distinctPerSecond,
    megabytes,
  });
  if (!process.env.BENCH_FINBERT_PEER) return;

  // No peer keeps a sentence's score, so an even sample gives its rate.
  const step = Math.ceil(sentences.length / PEER_SENTENCES);
  const sample = join(folder, 'sample.jsonl');
  writeFileSync(sample, JSON.stringify({ sentences: sentences.filter((_, at) => at % step === 0) }));
  for (const found of await peer('BENCH_FINBERT_PEER', [MODEL, sample, ...PEER_WAYS]))
    report('FinBERT peer', { ...found, ratio: rounded(perSecond / found.per_second) });
});
