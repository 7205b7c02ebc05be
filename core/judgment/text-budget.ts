import { estimateTokens } from '../disclosure/tokens.ts';
import { InputError } from '../errors.ts';
import { type AgentSpec, DECODING } from '../setup.ts';

const CHAT_TEMPLATE_TOKENS = 64;
// Rounded, so that a small edit of one prompt leaves the text, and the other agents' answers, as they are.
const RESERVE_STEP = 256;
const FEWEST_TOKENS = 32;

/** The tokens of disclosure text that fit the context beside the longest prompt and the reply. */
export function textBudget(
  contextTokens: number,
  prompts: AgentSpec['prompt'][],
  wanted: number | null,
): number {
  const longest = Math.max(...prompts.map(({ before, after }) => estimateTokens(before + after)));
  const reserve =
    Math.ceil((longest + CHAT_TEMPLATE_TOKENS + DECODING.maxReplyTokens) / RESERVE_STEP) * RESERVE_STEP;
  if (contextTokens - reserve < FEWEST_TOKENS) {
    throw new InputError(
      `a context of ${contextTokens} tokens leaves no room for a disclosure beside the prompt and the reply (${reserve}); give the model a larger context.`,
    );
  }
  return Math.min(contextTokens - reserve, wanted ?? Number.POSITIVE_INFINITY);
}
