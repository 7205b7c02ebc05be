import { type Word, wordsIn } from '../../../core/disclosure/words.ts';
import { InputError } from '../../../core/errors.ts';
import { quoted } from '../../../core/quoted.ts';
import type { Piece, SentenceClassifier } from '../../../workers/stages/finbert/classifier.ts';
import type { ToneOptions } from './documents.ts';
import { type ExplainedWord, meanProbabilities, type SentenceResult, topLabel } from './results.ts';

/** Keeps the log-odds of a certainty finite. */
const LEAST_PROBABILITY = 1e-15;

/** The word of --attention, in the form in which a sentence's words are compared with it. */
export function attendingWord(given: string): string {
  const [first, second] = wordsIn(given);
  if (!first || second) throw new InputError(`--attention takes one word, and not ${quoted(given)}.`);
  return folded(first.word);
}

/** Lists a sentence's words, with each one's weight for --explain, and the attention of the word of --attention. */
export async function explainSentence(
  { attention, ...piece }: Piece,
  options: Pick<ToneOptions, 'explain' | 'attention'>,
  { classify }: SentenceClassifier,
  signal: AbortSignal,
): Promise<SentenceResult> {
  const words = wordsIn(piece.text);
  const label = topLabel(piece.probabilities);
  const shortened = options.explain
    ? await classify(
        words.map((word) => without(piece.text, word)),
        signal,
      )
    : [];
  const attending = options.attention === undefined ? undefined : attendingWord(options.attention);
  const explained = words.map(({ word }, at): ExplainedWord => {
    const rest = shortened[at];
    return {
      word,
      ...(rest && { weight: logOdds(piece.probabilities[label]) - logOdds(meanProbabilities(rest)[label]) }),
      ...(folded(word) === attending && { attention: attention?.[at] }),
    };
  });
  return { ...piece, words: explained };
}

function without(sentence: string, { start, end }: Word): string {
  return (sentence.slice(0, start).replace(/ $/, '') + sentence.slice(end)).trimStart();
}

/** A sure model's probability hardly moves when a word goes, but its log-odds do. */
function logOdds(probability = 0): number {
  return Math.log(Math.max(probability, LEAST_PROBABILITY) / Math.max(1 - probability, LEAST_PROBABILITY));
}

function folded(word: string): string {
  return word.normalize().toLowerCase().replaceAll('’', "'");
}
