import { setMaxListeners } from 'node:events';
import { InputError } from '../../../core/errors.ts';
import { printable } from '../../../core/report/printable.ts';
import { findClassifier } from '../../../workers/stages/finbert/classifier.ts';
import { findFinbert } from '../../../workers/stages/finbert/finbert.ts';
import { printLine } from '../../cli/output.ts';
import type { ToneFlags } from '../../cli/tone.ts';
import { createModelHost } from '../../runtime/model-host.ts';
import { Progress } from '../../runtime/progress.ts';
import { readDictionary } from '../results/read-dictionary.ts';
import { classifyDocuments, type ToneTools } from './documents.ts';
import { describeTone, documentTone } from './results.ts';
import { printSimilarities } from './similarity.ts';

export async function runTone(inputs: string[], flags: ToneFlags): Promise<void> {
  if ((flags.agent || flags.sample) && !flags.labelled)
    throw new InputError('--agent and --sample are for a labelled file; add --labelled.');
  const dictionary = flags.dictionary === undefined ? undefined : await readDictionary(flags.dictionary);
  // Nothing here needs an orderly stop: on Ctrl-C the model process ends with this one.
  const { signal } = new AbortController();
  setMaxListeners(0, signal);
  const progress = new Progress();
  const embeddings = flags.embeddings || flags.similarity;
  // `auto` vouches for a lower precision's probabilities, and not for its embeddings.
  const precision = embeddings && flags.precision === 'auto' ? 'fp32' : flags.precision;
  const host = createModelHost({ ...flags, precision }, progress, signal);
  const findModel: ToneTools['findModel'] = () =>
    flags.classifier === undefined
      ? findFinbert(host, flags.finbertModel, embeddings)
      : findClassifier(host, flags.classifier, { embeddings });
  const tools = { host, findModel, dictionary, progress, signal };
  try {
    if (flags.labelled) await (await import('./accuracy.ts')).printAccuracy(inputs, flags, tools);
    else if (flags.similarity) await printSimilarities(inputs, flags, tools);
    else await printTones(inputs, flags, tools);
  } finally {
    progress.stop();
    await host.close();
  }
}

function printTones(inputs: string[], flags: ToneFlags, tools: ToneTools): Promise<void> {
  return classifyDocuments(inputs, flags, tools, (document) => {
    const result = documentTone(document, flags, tools.dictionary);
    return printLine(flags.json ? JSON.stringify(result) : printable(describeTone(result)));
  });
}
