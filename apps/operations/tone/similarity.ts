import { InputError } from '../../../core/errors.ts';
import { count } from '../../../core/report/numbers.ts';
import { classifyDocuments, type ToneOptions, type ToneTools } from './documents.ts';
import { meanEmbedding } from './results.ts';

/** The pairs grow with its square: half a million at this limit. */
const MAX_ITEMS = 1000;

interface Item {
  id: string;
  text?: string;
  embedding: number[];
}

export type Pair = { a: string; b: string; cosine: number; a_text?: string; b_text?: string };

export type Matrix = { matrix: { id: string; text?: string | undefined; cosines: number[] }[] };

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

/** The disclosures, or the sentences, to compare. */
export async function embeddedItems(
  inputs: string[],
  options: ToneOptions,
  tools: ToneTools,
): Promise<Item[]> {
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
  return items;
}

export function matrixOf(items: Item[]): Matrix {
  const cosinesOf = (a: Item): number[] => items.map((b) => cosine(a.embedding, b.embedding));
  return { matrix: items.map((item) => ({ id: item.id, text: item.text, cosines: cosinesOf(item) })) };
}

/** For each item, its pairs with those that come later in the input. */
export function* pairsOf(items: Item[]): Generator<Pair[]> {
  for (const [at, a] of items.slice(0, -1).entries())
    yield items.slice(at + 1).map((b) => ({
      a: a.id,
      b: b.id,
      cosine: cosine(a.embedding, b.embedding),
      a_text: a.text,
      b_text: b.text,
    }));
}
