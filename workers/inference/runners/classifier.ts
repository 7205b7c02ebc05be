import type { Encoder } from '../architecture.ts';
import type { BuiltGraph } from '../graphs/built-graph.ts';
import { softmax } from './log-probabilities.ts';
import { openSession, type RunGraph } from './session.ts';
import { Tokenizer } from './tokenizer.ts';

const TOKENS_PER_PASS = 512;

export interface ClassifiedText {
  text: string;
  /** In the order of the model's labels. */
  probabilities: number[];
}

interface Piece extends ClassifiedText {
  ids: number[];
}

export class Classifier {
  private readonly model: Encoder;
  private readonly tokenizer: Tokenizer;
  private readonly run: RunGraph;

  static async open({ folder, architecture }: BuiltGraph<Encoder>): Promise<Classifier> {
    return new Classifier(architecture, await Tokenizer.open(folder), await openSession(folder));
  }

  private constructor(model: Encoder, tokenizer: Tokenizer, run: RunGraph) {
    this.model = model;
    this.tokenizer = tokenizer;
    this.run = run;
  }

  /** For each sentence, its pieces: one, unless the sentence is too long for the model. */
  async classify(sentences: string[], signal: AbortSignal): Promise<ClassifiedText[][]> {
    const pieces = sentences.map((sentence) => this.piecesOf(sentence));
    const labelCount = this.model.labels.length;
    for (const batch of batchesOfOneLength(pieces.flat())) {
      signal.throwIfAborted();
      const values = batch.flatMap((piece) => piece.ids);
      const { logits } = await this.run({
        ids: { values, shape: [batch.length, values.length / batch.length] },
      });
      batch.forEach((piece, row) => {
        piece.probabilities = softmax(
          (logits as Float32Array).subarray(row * labelCount, (row + 1) * labelCount),
        );
      });
    }
    return pieces.map((parts) => parts.map(({ text, probabilities }) => ({ text, probabilities })));
  }

  private piecesOf(text: string): Piece[] {
    const ids = this.tokenizer.encodeSentence(text);
    if (ids.length <= this.model.contextTokens) return [{ text, ids, probabilities: [] }];
    return halvesOf(text).flatMap((half) => this.piecesOf(half));
  }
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

function batchesOfOneLength(pieces: Piece[]): Piece[][] {
  const batches: Piece[][] = [];
  for (const piece of pieces.toSorted((a, b) => a.ids.length - b.ids.length)) {
    const batch = batches.at(-1);
    const { length } = piece.ids;
    if (batch?.[0]?.ids.length === length && (batch.length + 1) * length <= TOKENS_PER_PASS)
      batch.push(piece);
    else batches.push([piece]);
  }
  return batches;
}
