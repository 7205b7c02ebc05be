import { InputError } from '../../../core/errors.ts';
import { LABELS, type Tone } from '../../../core/judgment/judgment.ts';
import { type SentenceTone, toneOf } from '../../../core/judgment/tone.ts';
import type { ScoredSentences } from '../../../db/results/sentence-tones.ts';
import type { ModelHost } from '../../inference/model-host.ts';
import { type FoundClassifier, findClassifier, type SentenceClassifier } from './classifier.ts';

export interface Finbert extends SentenceClassifier {
  /** Scores those that are not `known`. A sentence too long for the model is counted as its pieces. */
  score(
    sentences: string[],
    signal: AbortSignal,
    known: ScoredSentences,
  ): Promise<{ tone: Tone; fresh: ScoredSentences }>;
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
        async score(sentences, signal, known) {
          const unknown = sentences.filter((sentence) => !known.has(sentence));
          const scored = (await classifier.classify(unknown, signal)) as SentenceTone[][];
          const fresh: ScoredSentences = new Map(unknown.map((sentence, at) => [sentence, scored[at] ?? []]));
          const pieces = sentences.flatMap((sentence) => known.get(sentence) ?? fresh.get(sentence) ?? []);
          return { tone: toneOf(pieces), fresh };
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
