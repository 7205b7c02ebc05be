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
