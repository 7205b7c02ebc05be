import { InputError } from '../../../core/errors.ts';
import { count } from '../../../core/report/numbers.ts';
import { printable } from '../../../core/report/printable.ts';
import { printLine, tell } from '../../cli/output.ts';
import type { ToneFlags } from '../../cli/tone.ts';
import { classifyDocuments, type ToneTools } from './documents.ts';
import { meanEmbedding } from './results.ts';

/** The pairs grow with its square: half a million at this limit. */
const MAX_ITEMS = 1000;

interface Item {
  id: string;
  text?: string;
  embedding: number[];
}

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

/** A line for each pair of disclosures, or of sentences, in the order of the input. */
export async function printSimilarities(inputs: string[], flags: ToneFlags, tools: ToneTools): Promise<void> {
  const kind = flags.sentences ? 'sentences' : 'disclosures';
  const items: Item[] = [];
  await classifyDocuments(inputs, flags, tools, ({ id, sentences }) => {
    if (sentences.length === 0) tell(printable(`${id}: it has no prose, and so no embedding`));
    else if (!flags.sentences) items.push({ id, embedding: meanEmbedding(sentences) as number[] });
    else for (const { text, embedding = [] } of sentences) items.push({ id, text, embedding });
    if (items.length > MAX_ITEMS) {
      throw new InputError(
        `--similarity compares at most ${count(MAX_ITEMS)} ${kind}; give fewer, or take the vectors with --embeddings.`,
      );
    }
  });
  if (items.length < 2) throw new InputError(`--similarity needs two or more ${kind} with prose; give more.`);
  for (const [at, a] of items.slice(0, -1).entries())
    await printLine(
      items
        .slice(at + 1)
        .map((b) => pairLine(a, b, flags))
        .join('\n'),
    );
}

function pairLine(a: Item, b: Item, { json }: ToneFlags): string {
  const value = cosine(a.embedding, b.embedding);
  if (json) return JSON.stringify({ a: a.id, b: b.id, cosine: value, a_text: a.text, b_text: b.text });
  const names = [a, b].map(({ id, text }) => (text === undefined ? id : `${id}: ${text}`));
  return printable(`${value.toFixed(3).padStart(6)}  ${names.join('  |  ')}`);
}
