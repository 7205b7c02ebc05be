import { CALL_PARTS, type CallPart, partsOf } from '../disclosure/calls/parts.ts';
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

/** The tone of each part that a call has. Any other text has none. */
export type PartTones = Partial<Record<CallPart, number>>;

export interface DictionaryTones {
  dictionaryTone: number;
  dictionaryParts: PartTones;
}

/** Each part that a cleaned text has, with its words. */
export function spokenParts(text: string): [CallPart, string][] {
  const parts = partsOf(text);
  return CALL_PARTS.flatMap((part) => (parts?.[part] ? [[part, parts[part]]] : []));
}

export function dictionaryTones(dictionary: Dictionary, text: string): DictionaryTones {
  const parts = spokenParts(text).map(([part, words]) => [part, dictionaryTone(dictionary, words).tone]);
  return {
    dictionaryTone: dictionaryTone(dictionary, text).tone,
    dictionaryParts: Object.fromEntries(parts),
  };
}
