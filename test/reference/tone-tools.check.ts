import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { wordsIn } from '../../core/disclosure/words.ts';
import { findFinbert } from '../../workers/stages/finbert/finbert.ts';
import { scratchFolder, tribunal } from '../support/cli.ts';
import { fileOf } from '../support/input-files.ts';
import { largestGap, NEVER, testHost } from '../support/model-host.ts';
import { writeTinyFinbert } from '../support/tiny-models.ts';
import { transformers } from './transformers.ts';

const LINES = readFileSync(join(process.env.REFERENCE_DATA, 'phrasebank', 'Sentences_50Agree.txt'), 'latin1')
  .trim()
  .split(/\r?\n/)
  .filter((_, at) => at % 40 === 0);
const PHRASES = LINES.map((line) => line.replace(/@\w+$/, ''));
const SENTENCES = [...PHRASES.slice(0, 20), 'Nestlé’s year-over-year revenue rose 12%, to $31.4 million.'];

test('an adapted BERT and RoBERTa load whole in transformers, with the same probabilities and attention', async () => {
  const [bert, roberta] = [writeTinyFinbert(scratchFolder()), scratchFolder()];
  const config = { max_position_embeddings: 514, type_vocab_size: 1 };
  await transformers({ task: 'make', folder: roberta, corpus: PHRASES, family: 'roberta', config });
  const labelled = fileOf('phrases.txt', LINES);
  const models = [scratchFolder(), scratchFolder()];
  for (const [at, encoder] of [bert, roberta].entries()) {
    const flags = ['--encoder', encoder, '--device', 'cpu', '--cache-dir', scratchFolder()];
    const { code, stderr } = await tribunal(['tone', labelled, '--adapt', models[at], ...flags]);
    expect(code, stderr).toBe(0);
  }
  const spanned = SENTENCES.map((text) => [text, wordsIn(text).map(({ start, end }) => [start, end])]);
  const results = await transformers(
    ...models.flatMap((model) => [
      { task: 'unused_weights', model },
      { task: 'classify', model, sentences: SENTENCES },
      { task: 'attend', model, sentences: spanned },
    ]),
  );
  for (const model of models) {
    const [unused, probabilities, attention] = results.splice(0, 3);
    const { classify } = await (await findFinbert(testHost(), model, { attends: true })).prepare();
    const ours = (await classify(SENTENCES, NEVER)).flat();
    expect(unused).toEqual([]);
    expect(largestGap(ours, probabilities, Math.log)).toBeLessThan(1e-4);
    expect(ours.flatMap((piece) => piece.attention.flat())).toEqual(
      attention.flat(2).map((share) => expect.closeTo(share, 4)),
    );
  }
});
