import { estimateTokens } from '../../../core/disclosure/tokens.ts';
import { replyTokensOf, type Terms } from '../../../core/judgment/terms.ts';
import { RequestFailure } from './request-failure.ts';
import { FILLER, type Probe, SHORT_FILLERS } from './settle-terms.ts';

const [, SHORT_FILLER] = SHORT_FILLERS;
const FEWEST_TOKENS = 1024;
/** Left free, since the long probe's length is worked out from a short one's. */
const MARGIN = 0.98;

/**
 * The context that the server really has, where that is under `tokens`; otherwise null. Short probes give the tokens
 * in a sentence of filler, so a long probe that is counted as fewer than it must have was cut.
 */
export async function probeContext(probe: Probe, terms: Terms, tokens: number): Promise<number | null> {
  if (tokens < FEWEST_TOKENS) return null;
  const countOf = async (filler: number): Promise<number> =>
    (await probe(terms.settings, filler)).reply.promptTokens ?? 0;
  const frame = await countOf(0);
  const counted = ((await countOf(SHORT_FILLER)) - frame) / SHORT_FILLER;
  const perSentence = counted > 0 ? counted : estimateTokens(FILLER);
  let context: number | null = null;
  for (let size = tokens; size >= FEWEST_TOKENS; ) {
    const filler = Math.floor(((size - replyTokensOf(terms)) * MARGIN - frame) / perSentence);
    if (filler <= SHORT_FILLER) break;
    try {
      const read = await countOf(filler);
      return counted > 0 && read > 0 && read < (frame + filler * perSentence) * MARGIN ? read : context;
    } catch (error) {
      if (!(error instanceof RequestFailure)) throw error;
      size = (error.isTooLong && limitIn(error.message, size, replyTokensOf(terms))) || Math.floor(size / 2);
      // A prompt that fails in any other way is not cut in silence, and a row of its length will fail by name.
      if (error.isTooLong) context = size;
    }
  }
  return context;
}

/** A refusal names the limit among larger numbers, such as the prompt's own length. The next probe checks it. */
function limitIn(message: string, size: number, replyTokens: number): number | undefined {
  const numbers = (message.match(/\d[\d,]*/g) ?? []).map((digits) => Number(digits.replaceAll(',', '')));
  const possible = numbers.filter((n) => n >= FEWEST_TOKENS && n < size && n !== replyTokens);
  return possible.length > 0 ? Math.min(...possible) : undefined;
}
