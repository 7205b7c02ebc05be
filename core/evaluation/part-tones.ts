import { CALL_PARTS, type CallPart, partsOf } from '../disclosure/calls/parts.ts';
import { type Dictionary, dictionaryTone } from './dictionary.ts';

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
