import { z } from 'zod';
import type { MayBegin, Reply } from '../../../core/judgment/judgment.ts';
import { hasThoughts } from '../../../core/judgment/reply.ts';
import type { Terms } from '../../../core/judgment/terms.ts';
import type { Meter } from './meter.ts';
import { RequestFailure } from './request-failure.ts';
import type { ServerConnection } from './server-connection.ts';

const count = z.number().nullish().catch(null);
const words = z.string().nullish().catch(null);
const Alternative = z.object({
  token: z.string().default(''),
  // Ollama leaves out a zero, and llama.cpp writes null for minus infinity.
  logprob: z.number().default(0).catch(-9999),
  bytes: z.array(z.number()).nullish(),
});
const Logprobs = z.union([
  z
    .object({ content: z.array(Alternative.extend({ top_logprobs: z.array(Alternative).nullish() })) })
    .transform(({ content }) => content),
  // The form of the older completions route, which Together also uses here.
  z
    .object({
      tokens: z.array(z.string()),
      token_logprobs: z.array(z.number().catch(-9999)),
      top_logprobs: z.array(z.record(z.string(), z.number()).nullable()).nullish().catch(null),
    })
    .transform(({ tokens, token_logprobs, top_logprobs }) =>
      tokens.map((token, at) => ({
        token,
        logprob: token_logprobs[at] ?? -9999,
        top_logprobs: Object.entries(top_logprobs?.[at] ?? {}).map(([other, logprob]) => ({
          token: other,
          logprob,
        })),
      })),
    ),
]);
const Parts = z.array(z.object({ text: words })).transform((parts) => parts.map(({ text }) => text).join(''));
const Choice = z.object({
  message: z.object({
    content: z.union([z.string(), Parts]).nullish(),
    refusal: words,
    reasoning: words,
    reasoning_content: words,
  }),
  finish_reason: z.string().nullish(),
  logprobs: Logprobs.nullish().catch(null),
});
const Completion = z.object({
  model: words,
  choices: z.tuple([Choice], Choice),
  usage: z
    .object({
      prompt_tokens: count,
      completion_tokens: count,
      prompt_tokens_details: z.object({ cached_tokens: count }).nullish(),
      completion_tokens_details: z.object({ reasoning_tokens: count }).nullish(),
    })
    .nullish(),
});

export interface Completed {
  reply: Reply;
  answersAs: string | null;
  reasoned: boolean;
}

export type ChatCall = (
  settings: Terms['settings'],
  prompt: string,
  how: { signal: AbortSignal; seconds?: number; isProbe?: boolean; mayBegin?: MayBegin | undefined },
) => Promise<Completed>;

/** One chat completion. Without a meter, as where there is no record, it is not counted. */
export function chatCall(server: ServerConnection, model: string, meter: Meter | undefined): ChatCall {
  return async (settings, prompt, { signal, seconds = server.timeoutSeconds, isProbe = false, mayBegin }) => {
    const send = (): Promise<unknown> =>
      server.request('/chat/completions', requestBody(model, settings, prompt), signal, seconds);
    if (meter)
      return readCompletion(
        await meter.spend({ settings, prompt, seconds, signal, isProbe, mayBegin }, send),
      );
    await mayBegin?.();
    return readCompletion(await send());
  };
}

export function requestBody(model: string, settings: Terms['settings'], prompt: string): object {
  return { model, ...settings, messages: [{ role: 'user', content: prompt }] };
}

/** It gives only what the model itself wrote or declined to write, and throws all else. */
export function readCompletion(body: unknown): Completed {
  const completion = Completion.safeParse(body);
  if (!completion.success) throw new RequestFailure('its reply is not a chat completion');
  const { choices, usage } = completion.data;
  const [{ message, finish_reason: finishReason = null, logprobs = null }] = choices;
  const content = message.content || message.refusal || '';
  const isBlank = content.trim() === '';
  if (finishReason === 'abort' || finishReason === 'error')
    throw new RequestFailure('it broke off its reply');
  if (isBlank && finishReason !== 'length' && finishReason !== 'content_filter')
    throw new RequestFailure('its reply is empty', 200);
  const thoughts = (message.reasoning ?? message.reasoning_content)?.trim();
  return {
    reply: {
      content,
      finishReason,
      logprobs,
      promptTokens: usage?.prompt_tokens ?? null,
      cachedTokens: usage?.prompt_tokens_details?.cached_tokens ?? null,
      completionTokens: usage?.completion_tokens ?? null,
    },
    answersAs: completion.data.model || null,
    // Gemini shows no sign of its thoughts but the reply's length that they used up.
    reasoned:
      Boolean(thoughts || usage?.completion_tokens_details?.reasoning_tokens) ||
      hasThoughts(content) ||
      (isBlank && finishReason === 'length'),
  };
}
