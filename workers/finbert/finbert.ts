import { LRUCache } from 'lru-cache';
import { proseSentences } from '../../core/disclosure/sentences.ts';
import { InputError } from '../../core/errors.ts';
import { hashOf } from '../../core/hash.ts';
import { LABELS, type Label, type Tone } from '../../core/judgment/judgment.ts';
import { type SentenceTone, toneOf } from '../../core/judgment/tone.ts';
import type { ModelSpec } from '../../core/setup.ts';
import type { Device } from '../inference/host-options.ts';
import type { ModelHost } from '../inference/model-host.ts';
import { pooled } from '../inference/pool.ts';

/** A pass takes sentences of one length, so a GPU needs many disclosures to fill it. Between turns, agents run. */
const PACE = {
  cpu: { concurrency: 4, sentencesPerTurn: 128 },
  gpu: { concurrency: 64, sentencesPerTurn: 4096 },
};
const CACHE_BYTES = 64e6;
const BYTES_PER_CACHE_ENTRY = 400;

export interface Finbert {
  spec: ModelSpec;
  device: Device;
  /** How many calls of `score` at once keep the device busy. */
  concurrency: number;
  /** A sentence too long for the model is listed, and counted, as its pieces. */
  score(cleanedText: string, signal: AbortSignal): Promise<Tone & { sentences: SentenceTone[] }>;
}

/** The pieces of each sentence. */
type ScoreSentences = (sentences: string[], signal: AbortSignal) => Promise<SentenceTone[][]>;

export async function findFinbert(
  host: ModelHost,
  nameOrFolder: string,
): Promise<{ prepare(): Promise<Finbert> }> {
  const model = await host.findEncoder(nameOrFolder);
  const labels = toneLabels(nameOrFolder, model.architecture.labels);
  const byLabel = (probabilities: number[]): SentenceTone['probabilities'] =>
    Object.fromEntries(LABELS.map((label) => [label, probabilities[labels.indexOf(label)]])) as Record<
      Label,
      number
    >;
  return {
    async prepare() {
      const { spec, graph } = await model.prepare();
      const { concurrency, sentencesPerTurn } = PACE[graph.device === 'cpu' ? 'cpu' : 'gpu'];
      const classify = async (sentences: string[]): Promise<SentenceTone[][]> =>
        (await host.classify({ graph, sentences })).map((pieces) =>
          pieces.map(({ text, probabilities }) => ({ text, probabilities: byLabel(probabilities) })),
        );
      const scoreSentences = withCache(pooled(classify, () => sentencesPerTurn));
      return {
        spec,
        device: graph.device,
        concurrency,
        async score(cleanedText, signal) {
          const sentences = (await scoreSentences(proseSentences(cleanedText), signal)).flat();
          return { ...toneOf(sentences), sentences };
        },
      };
    },
  };
}

/** The two FinBERTs order and spell their labels differently, so only the model's own config can be trusted. */
function toneLabels(name: string, own: string[]): string[] {
  const labels = own.map((label) => label.toLowerCase());
  if (labels.length === LABELS.length && LABELS.every((label) => labels.includes(label))) return labels;
  throw new InputError(
    `${name} has ${own.length > 0 ? `the labels ${own.slice(0, 8).join(', ')}` : 'no named labels'}; ` +
      'name a model whose config.json has positive, neutral and negative in id2label.',
  );
}

/** Firms repeat many sentences from one release to the next. */
function withCache(score: ScoreSentences): ScoreSentences {
  // Keyed by hash, as a sentence cut from a document would keep all of that document in memory.
  const cache = new LRUCache<string, SentenceTone[]>({
    maxSize: CACHE_BYTES,
    sizeCalculation: (pieces) =>
      pieces.reduce((sum, { text }) => sum + 2 * text.length + BYTES_PER_CACHE_ENTRY, 0),
  });
  return async (sentences, signal) => {
    const known = new Map(sentences.map((sentence) => [sentence, cache.get(hashOf(sentence))]));
    // Sentences of one length share a pass, and sorting brings them together.
    const fresh = [...known.keys()]
      .filter((sentence) => !known.get(sentence))
      .sort((a, b) => a.length - b.length);
    const scored = await score(fresh, signal);
    fresh.forEach((sentence, at) => {
      known.set(sentence, scored[at]);
      cache.set(hashOf(sentence), scored[at]);
    });
    return sentences.map((sentence) => known.get(sentence) as SentenceTone[]);
  };
}
