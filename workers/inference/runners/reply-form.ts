import { sentenceSpans } from '../../../core/disclosure/sentences.ts';
import { indexOfLargest, softmax } from './log-probabilities.ts';
import type { Tokenizer } from './tokenizer.ts';

/** A reply reads `opening`, one of `choices`, `bridge`, and then a sentence of the model's own. */
export interface ReplyForm {
  opening: string;
  choices: readonly string[];
  /** For each message, the choices that it has in place of those. */
  ownChoices?: (readonly string[] | null)[];
  bridge: string;
  /** With 0, the model only chooses. */
  maxSentenceTokens: number;
}

export interface FormTokens {
  /** How many of the opening's last tokens merge with a choice, and so belong to its spelling. */
  merged: number;
  /** For each choice. */
  spellings: number[][];
  bridges: number[][];
  /** The most tokens that a reply reads after its opening, with every choice tried. */
  room: number;
}

export interface Choice {
  index: number;
  /** Normalised over the choices, in their order. */
  probabilities: number[];
  /** For each token that spells the choice, its log-probability among the tokens that the form allows there. */
  logprobs: number[];
}

/** A sentence may not end sooner, so it is never empty or a stub. */
const MIN_WORDS = 3;
const STRING_END = /["\n\r]/;

/** Each part is encoded after the parts before it, as the model would have met it in training. */
export function tokensOfForm(form: ReplyForm, tokenizer: Tokenizer): FormTokens {
  const opening = tokenizer.encode(form.opening);
  const chosen = form.choices.map((choice) => tokenizer.encode(form.opening + choice));
  const kept = sharedLength([opening, ...chosen]);
  const spellings = chosen.map((ids) => ids.slice(kept));
  const bridges = form.choices.map((choice, index) =>
    tokenizer.encode(form.opening + choice + form.bridge).slice(chosen[index]?.length),
  );
  const room =
    spellings.flat().length + Math.max(...bridges.map((ids) => ids.length)) + form.maxSentenceTokens;
  return { merged: opening.length - kept, spellings, bridges, room };
}

/** `logLikelihoods` are of each whole spelling, so a choice of several tokens is judged by all of them. */
export function choose(spellings: number[][], logLikelihoods: number[]): Choice {
  const probabilities = softmax(logLikelihoods);
  const index = indexOfLargest(probabilities);
  const chosen = spellings[index] as number[];
  const massAfter = (length: number): number =>
    probabilities
      .filter((_, other) => sharedLength([chosen, spellings[other] as number[]]) >= length)
      .reduce((sum, probability) => sum + probability);
  return {
    index,
    probabilities,
    logprobs: chosen.map((_, at) => Math.log(massAfter(at + 1) / massAfter(at))),
  };
}

export function sharedLength([first = [], ...others]: unknown[][]): number {
  const differs = first.findIndex((token, at) => others.some((other) => other[at] !== token));
  return differs < 0 ? first.length : differs;
}

/** Writes one sentence inside a JSON string, always taking the likeliest token that keeps it whole. */
export class SentenceWriter {
  readonly tokens: number[] = [];
  /** Set once the sentence is over. */
  ending: 'stop' | 'length' | undefined;
  private written = '';

  constructor(
    private readonly tokenizer: Tokenizer,
    private readonly maxTokens: number,
  ) {}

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
