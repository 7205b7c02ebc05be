import { estimateTokens } from '../disclosure/tokens.ts';
import { InputError } from '../errors.ts';
import type { AgentFile } from '../panel/agent-file.ts';
import { DECODING, kindOf } from '../setup.ts';
import { VIEW_TOKENS } from './views.ts';

const CHAT_TEMPLATE_TOKENS = 64;
// Rounded, so that a small edit of one prompt leaves the text, and the other agents' answers, as they are.
const RESERVE_STEP = 256;
const FEWEST_TOKENS = 32;

/** The tokens of an agent's prompt beside the text, with the judge's room for the views of the panel's voters. */
export function frameTokens({ before, after, baseline }: AgentFile, panel: AgentFile[]): number {
  const views = baseline === 'judge' ? panel.filter((each) => kindOf(each) === 'voter').length : 0;
  return estimateTokens(before + after) + views * VIEW_TOKENS;
}

/** The tokens of disclosure text that fit the context beside the longest prompt and the reply. */
export function textBudget(contextTokens: number, prompts: AgentFile[], wanted: number | null): number {
  const longest = Math.max(...prompts.map((prompt) => frameTokens(prompt, prompts)));
  const reserve =
    Math.ceil((longest + CHAT_TEMPLATE_TOKENS + DECODING.maxReplyTokens) / RESERVE_STEP) * RESERVE_STEP;
  if (contextTokens - reserve < FEWEST_TOKENS) {
    throw new InputError(
      `a context of ${contextTokens} tokens leaves no room for a disclosure beside the prompt and the reply (${reserve}); give the model a larger context.`,
    );
  }
  return Math.min(contextTokens - reserve, wanted ?? Number.POSITIVE_INFINITY);
}
