import { InputError } from '../../../core/errors.ts';
import { findClassifier } from '../../../workers/stages/finbert/classifier.ts';
import { findFinbert } from '../../../workers/stages/finbert/finbert.ts';
import { withLifetime } from '../../runtime/lifetime.ts';
import { createModelHost } from '../../runtime/model-host.ts';
import type { Progress } from '../../runtime/progress.ts';
import { readDictionary } from '../results/read-dictionary.ts';
import type { Accuracies } from './accuracy.ts';
import type { ToneOptions } from './documents.ts';
import { classifyDocuments, type ToneTools } from './documents.ts';
import { type DocumentTone, documentTone } from './results.ts';
import { type Pair, similarPairs } from './similarity.ts';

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
