/** From a letter, digit or currency sign to a space, less the punctuation at its end. */
const WORD = /[\p{L}\p{N}\p{Sc}](?:\S*[\p{L}\p{M}\p{N}%])?/gu;

export interface Word {
  word: string;
  start: number;
  end: number;
}

/** As a reader counts them: "$31.4", "12%" and "year-over-year" are one word each. */
export function wordsIn(sentence: string): Word[] {
  return Array.from(sentence.matchAll(WORD), ({ 0: word, index: start }) => ({
    word,
    start,
    end: start + word.length,
  }));
}
