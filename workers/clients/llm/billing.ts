import { z } from 'zod';
import { estimateTokens } from '../../../core/disclosure/tokens.ts';
import { replyTokensOf, type Terms } from '../../../core/judgment/terms.ts';
import { atMost, type Billed, NOT_BILLED, type Tokens } from '../../../core/spending.ts';
import { RequestFailure } from './request-failure.ts';

/** For the chat template, and the reply's schema where a server puts it in the prompt. */
const FRAME_TOKENS = 256;
/** A gateway gave up waiting, and the model may have gone on. */
const GATEWAY_TIMEOUTS = [504, 524];
const NEVER_SENT = /ECONNREFUSED|ENOTFOUND|EAI_AGAIN|EHOSTUNREACH|ENETUNREACH|Connect Timeout|certificate/;

const count = z.number().nonnegative().transform(Math.ceil).optional().catch(undefined);
const Usage = z.object({
  usage: z.object({ prompt_tokens: count, completion_tokens: count, total_tokens: count }),
});

/** No tokenizer makes more tokens than a text has bytes. A probe is our own plain English, and so needs far fewer. */
export function mostTokensOf(settings: Terms['settings'], prompt: string, isProbe = false): Tokens {
  return {
    promptTokens: Math.ceil(Buffer.byteLength(prompt) / (isProbe ? 4 : 1)) + FRAME_TOKENS,
    replyTokens: replyTokensOf({ settings }),
  };
}

/** By the server's own counts, whether or not its reply is of any use. `prompt` makes a missing count closer. */
export function billedFor(reply: unknown, most: Tokens, prompt?: string): Billed {
  const {
    prompt_tokens: read,
    completion_tokens: written,
    total_tokens,
  } = Usage.safeParse(reply).data?.usage ?? {};
  const promptTokens = read || (prompt === undefined ? most.promptTokens : estimateTokens(prompt));
  // Gemini counts its thoughts in the total alone.
  const unlisted = read && total_tokens ? total_tokens - read : 0;
  return {
    calls: 1,
    estimatedCalls: read && written !== undefined ? 0 : 1,
    promptTokens: Math.min(promptTokens, read || most.promptTokens),
    replyTokens: Math.max(written ?? most.replyTokens, unlisted),
  };
}

/** A refusal costs nothing. A call that got no answer may have been worked on all the same. */
export function billedForFailure(error: unknown, most: Tokens): Billed {
  if (!(error instanceof RequestFailure)) return atMost(most);
  const mayBeBilled =
    error.status === undefined ? !NEVER_SENT.test(error.message) : GATEWAY_TIMEOUTS.includes(error.status);
  return mayBeBilled ? atMost(most) : NOT_BILLED;
}
