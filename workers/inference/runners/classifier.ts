import { groupBy } from '../../../core/collections.ts';
import { wordsIn } from '../../../core/disclosure/words.ts';
import type { Encoder } from '../architecture.ts';
import type { BuiltGraph } from '../graphs/built-graph.ts';
import { softmax } from './log-probabilities.ts';
import { PassSize, type RunGraph } from './session.ts';
import { Tokenizer } from './tokenizer.ts';

/** A CPU is fastest while a pass fits its caches, and a GPU only when it is full. */
const TOKENS_PER_PASS = { cpu: 512, gpu: 16_384 };

export interface ClassifiedText {
  text: string;
  /** In the order of the model's labels. */
  probabilities: number[];
  embedding?: number[];
  /** For each word, the share of its attention that goes to each word: the mean of all layers and heads. */
  attention?: number[][];
}

interface Piece extends ClassifiedText {
  ids: number[];
}

/** For each sentence, its pieces: one, unless the sentence is too long for the model. */
type Classify = (sentences: string[]) => Promise<ClassifiedText[][]>;

export async function openClassifier(graph: BuiltGraph<Encoder>, run: RunGraph): Promise<Classify> {
  const { labels, width, multiLabel, contextTokens } = graph.architecture;
  const tokenizer = await Tokenizer.open(graph.folder);
  const passSize = new PassSize(TOKENS_PER_PASS[graph.device === 'cpu' ? 'cpu' : 'gpu']);

  async function classify(sentences: string[]): Promise<ClassifiedText[][]> {
    const pieces = new Map(sentences.map((sentence) => [sentence, piecesOf(sentence)]));
    for (const [length, waiting] of groupBy([...pieces.values()].flat(), ({ ids }) => ids.length)) {
      while (waiting.length > 0) {
        const batch = waiting.slice(0, Math.max(1, Math.floor(passSize.tokens / length)));
        const ids = { values: batch.flatMap((piece) => piece.ids), shape: [batch.length, length] };
        const outputs = await passSize.attempt(batch.length, length, () => run({ ids }));
        if (outputs) fill(waiting.splice(0, batch.length), outputs);
      }
    }
    return sentences.map((sentence) =>
      (pieces.get(sentence) as Piece[]).map(({ ids: _, ...classified }) => classified),
    );
  }

  function fill(
    batch: Piece[],
    { logits = new Float32Array(), embeddings, attention }: Record<string, Float32Array>,
  ): void {
    batch.forEach((piece, row) => {
      const own = logits.subarray(row * labels.length, (row + 1) * labels.length);
      piece.probabilities = multiLabel
        ? Array.from(own, (logit) => 1 / (1 + Math.exp(-logit)))
        : softmax(own);
      if (embeddings) piece.embedding = Array.from(embeddings.subarray(row * width, (row + 1) * width));
      if (attention) piece.attention = byWord(piece, attention.subarray(row * piece.ids.length ** 2));
    });
  }

  /** A word gives the mean of what its tokens give, and gets the sum of what they get. */
  function byWord({ text, ids }: Piece, shares: Float32Array): number[][] {
    const spans = tokenizer.placesOf(text, wordsIn(text));
    const sum = (places: number[], term: (place: number) => number): number =>
      places.reduce((total, place) => total + term(place), 0);
    return spans.map((from) =>
      spans.map((to) => sum(from, (i) => sum(to, (j) => shares[i * ids.length + j] as number) / from.length)),
    );
  }

  function piecesOf(text: string): Piece[] {
    const ids = tokenizer.encodeSentence(text);
    if (ids.length <= contextTokens) return [{ text, ids, probabilities: [] }];
    return halvesOf(text).flatMap((half) => piecesOf(half));
  }

  return classify;
}

/** Between words where there is a space near the middle, and else between characters. */
function halvesOf(text: string): string[] {
  const middle = Math.floor(text.length / 2);
  const space = text.lastIndexOf(' ', middle);
  if (space > middle / 2) return [text.slice(0, space), text.slice(space + 1)];
  const insideCharacter = (text.codePointAt(middle - 1) ?? 0) > 0xffff;
  const cut = insideCharacter ? middle + 1 : middle;
  return [text.slice(0, cut), text.slice(cut)];
}
