import type { Label } from '../judgment/judgment.ts';

/** Words in upper case. */
export type Dictionary = Record<'positive' | 'negative', ReadonlySet<string>>;

export interface DictionaryTone {
  label: Label;
  /** (positive - negative words) / (positive + negative words); 0 when the text has none of either. */
  tone: number;
  positive: number;
  negative: number;
}

/** Loughran and McDonald's count, for a document or a sentence. A word is a run of letters, in any case. */
export function dictionaryTone(dictionary: Dictionary, text: string): DictionaryTone {
  let [positive, negative] = [0, 0];
  for (const [word] of text.toUpperCase().matchAll(/\p{L}+/gu)) {
    if (dictionary.positive.has(word)) positive++;
    if (dictionary.negative.has(word)) negative++;
  }
  if (positive === negative) return { label: 'neutral', tone: 0, positive, negative };
  const tone = (positive - negative) / (positive + negative);
  return { label: tone > 0 ? 'positive' : 'negative', tone, positive, negative };
}
