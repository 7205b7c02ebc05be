import type { Question, Reply } from './judgment.ts';
import { hasSchema, lengthFieldOf, type Terms } from './terms.ts';

/** The label's part of a reply takes up to 16 tokens, which leaves 48 for the sentence. */
const BRIEF_TOKENS = 64;
/**
 * llama.cpp holds back a token that may begin a stop, and reports its text with the next token's numbers. So each of
 * these begins with a full stop, which no label holds. One alone may be an abbreviation's, and OpenAI takes four at most.
 */
const BRIEF_STOPS = ['."', '. The ', '. This ', '. It '];

/**
 * The settings that end a reply once the question has what it needs, or null where all of it is needed. They leave the
 * prompt and the schema alone, so the label and its probabilities are those of the whole reply.
 */
export function earlyEnd(
  { labelOnly, isBrief, labels = [] }: Question,
  terms: Terms,
): Terms['settings'] | null {
  // A stated confidence comes after the rationale, and a model's thoughts may hold the words that stop a reply.
  if (terms.confidence !== 'logprobs' || terms.reasons) return null;
  // A measure's label such as `major` would be held back in the same way.
  if (labelOnly && !labels.some((label) => label.includes('r'))) return { stop: ['rationale'] };
  // Only a schema makes sure that the label comes first.
  if (!(isBrief || labelOnly) || !hasSchema(terms)) return null;
  const field = lengthFieldOf(terms);
  return { stop: BRIEF_STOPS, ...(field && { [field]: BRIEF_TOKENS }) };
}

/** Of a reply that was ended early. A server leaves out the stop, and with it the sentence's full stop. */
export function shortRationale(
  read: string,
  { labelOnly }: Question,
  { finishReason }: Reply,
): string | null {
  if (labelOnly) return null;
  return finishReason === 'stop' ? read.replace(/…$/, '.') : read;
}
