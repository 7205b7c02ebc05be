import { sentenceSpans } from '../../../core/disclosure/sentences.ts';
import { indexOfLargest } from './log-probabilities.ts';
import type { Tokenizer } from './tokenizer.ts';

/** A sentence may not end sooner, so it is never empty or a stub. */
const MIN_WORDS = 3;
const STRING_END = /["\n\r]/;

/** Writes one sentence inside a JSON string, always taking the likeliest token that keeps it whole. */
export class SentenceWriter {
  readonly tokens: number[] = [];
  /** Set once the sentence is over. */
  ending: 'stop' | 'length' | undefined;
  private readonly tokenizer: Tokenizer;
  private readonly maxTokens: number;
  private written = '';

  constructor(tokenizer: Tokenizer, maxTokens: number) {
    this.tokenizer = tokenizer;
    this.maxTokens = maxTokens;
  }

  /** A sentence that ran out of room stops at a whole word, and shows that it was cut. */
  get sentence(): string {
    const text = this.written.replaceAll('\ufffd', '').replace(/\s+/g, ' ').trim();
    if (this.ending === 'stop' || /\p{L}[.!?]$/u.test(text)) return text;
    return `${text.replace(/[\s,;:]+\S*$/, '')}…`;
  }

  /** Picks the next token and gives it. */
  write(logits: Float32Array): number {
    let scores = logits;
    for (let tries = 0; tries < logits.length; tries++) {
      const token = indexOfLargest(scores);
      if (this.accept(token)) return token;
      if (scores === logits) scores = logits.slice();
      scores[token] = Number.NEGATIVE_INFINITY;
    }
    throw new Error("The model's vocabulary has no token that can go on with a sentence.");
  }

  private accept(token: number): boolean {
    // A control token ends the string as its closing quote would.
    const text = this.tokenizer.isText(token)
      ? this.tokenizer.decode([...this.tokens, token])
      : `${this.written}"`;
    const [inString = ''] = text.split(STRING_END, 1);
    const [first, second] = sentenceSpans(inString);
    const sentence = second ? inString.slice(0, first?.[1]) : inString;
    const ends = sentence !== text;
    const words = sentence.match(/\S*[\p{L}\p{N}]\S*/gu)?.length ?? 0;
    if (words === 0 || /[\\\p{Cc}]/u.test(sentence)) return false;
    // A quote after a space or a comma opens a quotation, and would leave the sentence hanging.
    if (ends && (words < MIN_WORDS || /[,:(]$|[^.!?]\s$/.test(sentence))) return false;
    this.tokens.push(token);
    this.written = sentence;
    if (ends) this.ending = 'stop';
    else if (this.tokens.length >= this.maxTokens) this.ending = 'length';
    return true;
  }
}
