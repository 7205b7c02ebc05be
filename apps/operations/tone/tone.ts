import { InputError } from '../../../core/errors.ts';
import { count } from '../../../core/report/numbers.ts';
import { findClassifier } from '../../../workers/stages/finbert/classifier.ts';
import { findFinbert } from '../../../workers/stages/finbert/finbert.ts';
import { withLifetime } from '../../runtime/lifetime.ts';
import { createModelHost } from '../../runtime/model-host.ts';
import type { Progress } from '../../runtime/progress.ts';
import { readDictionary } from '../results/read-dictionary.ts';
import type { Accuracies } from './accuracy.ts';
import { classifyDocuments, type ToneOptions, type ToneTools } from './documents.ts';
import { type DocumentTone, documentTone, meanEmbedding } from './results.ts';

export type ToneResult = DocumentTone | Pair | Accuracies;

/** Hands results to `take` as they come, so that a long input never piles up in memory. */
export async function measureTone(
  inputs: string[],
  options: ToneOptions,
  progress: Progress,
  take: (results: ToneResult[]) => Promise<void>,
): Promise<void> {
  if ((options.agent || options.sample) && !options.labelled)
    throw new InputError('--agent and --sample are for a labelled file; add --labelled.');
  const dictionary = options.dictionary === undefined ? undefined : await readDictionary(options.dictionary);
  const embeddings = options.embeddings || options.similarity;
  // `auto` vouches for a lower precision's probabilities, and not for its embeddings.
  const precision = embeddings && options.precision === 'auto' ? 'fp32' : options.precision;
  await withLifetime(async (lifetime) => {
    const host = createModelHost({ ...options, precision }, progress, lifetime);
    const findModel: ToneTools['findModel'] = () =>
      options.classifier === undefined
        ? findFinbert(host, options.finbertModel, embeddings)
        : findClassifier(host, options.classifier, { embeddings });
    const tools = { host, findModel, dictionary, progress, lifetime };
    if (options.labelled)
      await take([await (await import('./accuracy.ts')).measureAccuracy(inputs, options, tools)]);
    else if (options.similarity)
      for await (const pairs of similarPairs(inputs, options, tools)) await take(pairs);
    else
      await classifyDocuments(inputs, options, tools, (each) =>
        take([documentTone(each, options, dictionary)]),
      );
  });
}

/** The pairs grow with its square: half a million at this limit. */
const MAX_ITEMS = 1000;

interface Item {
  id: string;
  text?: string;
  embedding: number[];
}

export type Pair = { a: string; b: string; cosine: number; a_text?: string; b_text?: string };

export function cosine(a: number[], b: number[]): number {
  let [product, squaresA, squaresB] = [0, 0, 0];
  for (let at = 0; at < a.length; at++) {
    const [x, y] = [a[at] as number, b[at] as number];
    product += x * y;
    squaresA += x * x;
    squaresB += y * y;
  }
  return Math.max(-1, Math.min(1, product / Math.sqrt(squaresA * squaresB)));
}

/** For each disclosure, or each sentence, its pairs with those that come later in the input. */
export async function* similarPairs(
  inputs: string[],
  options: ToneOptions,
  tools: ToneTools,
): AsyncGenerator<Pair[]> {
  const kind = options.sentences ? 'sentences' : 'disclosures';
  const items: Item[] = [];
  await classifyDocuments(inputs, options, tools, ({ id, sentences }) => {
    if (sentences.length === 0) tools.progress.say(`${id}: it has no prose, and so no embedding`);
    else if (!options.sentences) items.push({ id, embedding: meanEmbedding(sentences) as number[] });
    else for (const { text, embedding = [] } of sentences) items.push({ id, text, embedding });
    if (items.length > MAX_ITEMS) {
      throw new InputError(
        `--similarity compares at most ${count(MAX_ITEMS)} ${kind}; give fewer, or take the vectors with --embeddings.`,
      );
    }
  });
  if (items.length < 2) throw new InputError(`--similarity needs two or more ${kind} with prose; give more.`);
  for (const [at, a] of items.slice(0, -1).entries())
    yield items.slice(at + 1).map((b) => ({
      a: a.id,
      b: b.id,
      cosine: cosine(a.embedding, b.embedding),
      a_text: a.text,
      b_text: b.text,
    }));
}
