import { InputError, OutageError } from '../../../core/errors.ts';
import { quoted } from '../../../core/quoted.ts';
import { listInputs } from '../../../workers/disclosure-files/list-inputs.ts';
import { findClassifier } from '../../../workers/stages/finbert/classifier.ts';
import { findFinbert } from '../../../workers/stages/finbert/finbert.ts';
import { withLifetime } from '../../runtime/lifetime.ts';
import { createModelHost } from '../../runtime/model-host.ts';
import type { Progress } from '../../runtime/progress.ts';
import { readDictionary } from '../results/read-dictionary.ts';
import type { Accuracies } from './accuracy.ts';
import { classifyDocuments, readDocuments, type ToneOptions, type ToneTools } from './documents.ts';
import { attendingWord, explainSentence } from './explain.ts';
import { type DocumentTone, documentTone, type WordCount, wordCount } from './results.ts';
import { embeddedItems, type Matrix, matrixOf, type Pair, pairsOf } from './similarity.ts';

export type ToneResult = DocumentTone | WordCount | Matrix | Pair | Accuracies;
type Take = (results: ToneResult[]) => Promise<void>;

/** Hands results to `take` as they come, so that a long input never piles up in memory. */
export async function measureTone(
  inputs: string[],
  options: ToneOptions,
  progress: Progress,
  take: Take,
): Promise<void> {
  checkOptions(options);
  const dictionary = options.dictionary === undefined ? undefined : await readDictionary(options.dictionary);
  const use = { embeds: options.embeddings || options.similarity, attends: options.attention !== undefined };
  // `auto` vouches for a lower precision's probabilities, and for nothing else that the model gives.
  const readsStates = use.embeds || use.attends || options.adapt !== undefined;
  const precision = readsStates && options.precision === 'auto' ? 'fp32' : options.precision;
  await withLifetime(async (lifetime) => {
    const host = createModelHost({ ...options, precision }, progress, lifetime);
    const findModel: ToneTools['findModel'] = () =>
      options.classifier === undefined
        ? findFinbert(host, options.finbertModel, use).catch((error) => {
            if (error instanceof OutageError && dictionary)
              progress.say('--no-finbert gives the dictionary alone.');
            throw error;
          })
        : findClassifier(host, options.classifier, use);
    await runTool(inputs, options, { host, findModel, dictionary, progress, lifetime }, take);
  });
}

function checkOptions(options: ToneOptions): void {
  if ((options.agent || options.sample) && !options.labelled)
    throw new InputError('--agent and --sample are for a labelled file; add --labelled.');
  if ((options.encoder ?? options.heldOut) !== undefined && options.adapt === undefined)
    throw new InputError('--encoder and --held-out are for training a classifier; add --adapt FOLDER.');
  if (!options.finbert && options.dictionary === undefined && !options.agent)
    throw new InputError('--no-finbert leaves nothing to score with; add --dictionary.');
  if (options.attention !== undefined) attendingWord(options.attention);
}

async function runTool(inputs: string[], options: ToneOptions, tools: ToneTools, take: Take): Promise<void> {
  const { dictionary, progress } = tools;
  if (options.adapt !== undefined) {
    await take([await (await import('./adapt.ts')).adapt(inputs, options.adapt, options, tools)]);
  } else if (options.labelled) {
    await take([await (await import('./accuracy.ts')).measureAccuracy(inputs, options, tools)]);
  } else if (options.similarity) {
    const items = await embeddedItems(inputs, options, tools);
    for (const results of options.json ? pairsOf(items) : [[matrixOf(items)]]) await take(results);
  } else if (options.explain || options.attention !== undefined) {
    await explainDocuments(inputs, options, tools, take);
  } else if (dictionary && !options.finbert) {
    for await (const document of readDocuments(await listInputs(inputs), options, progress))
      await take([wordCount(document, options, dictionary)]);
  } else {
    await classifyDocuments(inputs, options, tools, (each) =>
      take([documentTone(each, options, dictionary)]),
    );
  }
}

async function explainDocuments(
  inputs: string[],
  options: ToneOptions,
  tools: ToneTools,
  take: Take,
): Promise<void> {
  let isWordFound = false;
  await classifyDocuments(inputs, options, tools, async (document, model) => {
    const sentences = await Promise.all(
      document.sentences.map((piece) => explainSentence(piece, options, model, tools.lifetime.signal)),
    );
    isWordFound ||= sentences.some(({ words }) => words?.some(({ attention }) => attention));
    await take([documentTone({ ...document, sentences }, { ...options, sentences: true }, tools.dictionary)]);
  });
  if (options.attention !== undefined && !isWordFound)
    tools.progress.say(`No sentence has the word ${quoted(options.attention)}.`);
}
