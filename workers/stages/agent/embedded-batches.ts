import type { Question } from '../../../core/judgment/judgment.ts';

export const TEXTS_PER_TURN = 4;
/** Beyond this, attending past the other texts costs more than sharing the passes saves. */
const CHARACTERS_PER_TURN = 6000;

/**
 * How many of the waiting questions go together: all about the first text, and those about the next ones while
 * they are short. Writing a token reads every weight, however many replies it extends.
 */
export function countForTurn(waiting: Question[]): number {
  const texts = new Set<string>();
  let characters = 0;
  for (const [at, { text, labelOnly }] of waiting.entries()) {
    if (labelOnly !== waiting[0]?.labelOnly) return at;
    if (texts.has(text)) continue;
    characters += text.length;
    if (texts.size === TEXTS_PER_TURN || (texts.size > 0 && characters > CHARACTERS_PER_TURN)) return at;
    texts.add(text);
  }
  return waiting.length;
}
