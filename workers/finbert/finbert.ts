import { proseSentences } from '../../core/disclosure/sentences.ts';
import { InputError } from '../../core/errors.ts';
import { LABELS, type Tone } from '../../core/judgment/judgment.ts';
import { type SentenceTone, toneOf } from '../../core/judgment/tone.ts';
import type { ModelHost } from '../inference/model-host.ts';
import { type FoundClassifier, findClassifier, type SentenceClassifier } from './classifier.ts';

export interface Finbert extends SentenceClassifier {
  /** A sentence too long for the model is listed, and counted, as its pieces. */
  score(cleanedText: string, signal: AbortSignal): Promise<Tone & { sentences: SentenceTone[] }>;
}

export async function findFinbert(
  host: ModelHost,
  nameOrFolder: string,
  embeddings?: boolean,
): Promise<FoundClassifier<Finbert>> {
  const found = await findClassifier(host, nameOrFolder, {
    embeddings,
    name: (labels) => tonePlaces(nameOrFolder, labels),
  });
  return {
    labels: found.labels,
    async prepare() {
      const classifier = await found.prepare();
      return {
        ...classifier,
        async score(cleanedText, signal) {
          const sentences = (
            await classifier.classify(proseSentences(cleanedText), signal)
          ).flat() as SentenceTone[];
          return { ...toneOf(sentences), sentences };
        },
      };
    },
  };
}

/** The two FinBERTs order and spell their labels differently, so only the model's own config can be trusted. */
function tonePlaces(name: string, own: string[]): [label: string, place: number][] {
  const labels = own.map((label) => label.toLowerCase());
  if (labels.length === LABELS.length && LABELS.every((label) => labels.includes(label)))
    return LABELS.map((label) => [label, labels.indexOf(label)]);
  throw new InputError(
    `${name} has the labels ${own.slice(0, 8).join(', ')}; ` +
      'name a model whose config.json has positive, neutral and negative in id2label, or use `tone --classifier`.',
  );
}
