import { LRUCache } from 'lru-cache';
import { hashOf } from '../../../core/hash.ts';
import type { ModelSpec } from '../../../core/setup.ts';
import { batched } from '../../batched.ts';
import type { Encoder, EncoderUse } from '../../inference/architecture.ts';
import type { Checkpoint } from '../../inference/checkpoints/checkpoint.ts';
import type { Device } from '../../inference/host-options.ts';
import type { ModelHost } from '../../inference/model-host.ts';

/** A pass takes sentences of one length, so a GPU needs many disclosures to fill it. Between turns, agents run. */
const PACE = {
  cpu: { concurrency: 12, sentencesPerTurn: 1024 },
  gpu: { concurrency: 64, sentencesPerTurn: 4096 },
};
const CACHE_BYTES = 64e6;
const BYTES_PER_CACHE_ENTRY = 400;

/** A sentence, or a piece of one that is too long for the model. */
export interface Piece {
  text: string;
  probabilities: Record<string, number>;
  /** The last layer's state of the first token, if it was asked for. */
  embedding?: number[];
  /** From each word to each word, if it was asked for. */
  attention?: number[][];
}

/** The pieces of each sentence. */
type Classify = (sentences: string[], signal: AbortSignal) => Promise<Piece[][]>;

export interface SentenceClassifier {
  spec: ModelSpec;
  device: Device;
  /** How many disclosures at once keep the device busy. */
  concurrency: number;
  classify: Classify;
}

export interface FoundClassifier {
  labels: readonly string[];
  checkpoint: Checkpoint;
  architecture: Encoder;
  prepare(): Promise<SentenceClassifier>;
}

interface ClassifierOptions extends EncoderUse {
  /** From the model's own labels: each label to give, with the place of its logit. */
  name?(labels: string[]): [label: string, place: number][];
}

/** Any BERT or RoBERTa classifier, by default under its own labels. */
export async function findClassifier(
  host: ModelHost,
  nameOrFolder: string,
  { name = (labels) => labels.map((label, place) => [label, place]), ...use }: ClassifierOptions = {},
): Promise<FoundClassifier> {
  const model = await host.findEncoder(nameOrFolder, use);
  const places = name(model.architecture.labels);
  const byLabel = (probabilities: number[]): Piece['probabilities'] =>
    Object.fromEntries(places.map(([label, place]) => [label, probabilities[place] as number]));
  return {
    labels: places.map(([label]) => label),
    checkpoint: model.checkpoint,
    architecture: model.architecture,
    async prepare() {
      const { spec, graph } = await model.prepare();
      const { concurrency, sentencesPerTurn } = PACE[graph.device === 'cpu' ? 'cpu' : 'gpu'];
      const classify = async (sentences: string[]): Promise<Piece[][]> =>
        (await host.classify({ graph, sentences })).map((pieces) =>
          pieces.map((piece) => ({ ...piece, probabilities: byLabel(piece.probabilities) })),
        );
      return {
        spec,
        device: graph.device,
        concurrency,
        classify: batched(withCache(classify), { countForTurn: () => sentencesPerTurn }),
      };
    },
  };
}

/** Firms repeat many sentences from one release to the next. */
function withCache(score: Classify): Classify {
  // Keyed by hash, as a sentence cut from a document would keep all of that document in memory.
  const cache = new LRUCache<string, Piece[]>({
    maxSize: CACHE_BYTES,
    sizeCalculation: (pieces) =>
      pieces.reduce(
        (sum, { text, embedding = [], attention = [] }) =>
          sum + 2 * text.length + 8 * (embedding.length + attention.length ** 2) + BYTES_PER_CACHE_ENTRY,
        0,
      ),
  });
  return async (sentences, signal) => {
    const known = new Map(sentences.map((sentence) => [sentence, cache.get(hashOf(sentence))]));
    const fresh = [...known.keys()].filter((sentence) => !known.get(sentence));
    const scored = fresh.length > 0 ? await score(fresh, signal) : [];
    fresh.forEach((sentence, at) => {
      known.set(sentence, scored[at]);
      cache.set(hashOf(sentence), scored[at]);
    });
    return sentences.map((sentence) => known.get(sentence) as Piece[]);
  };
}
