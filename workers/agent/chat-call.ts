import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import { InputError } from '../../core/errors.ts';
import type { Question, Reply } from '../../core/judgment/judgment.ts';
import { ReplySchema } from '../../core/judgment/reply.ts';
import { DECODING, type ModelSpec, type ServerKind } from '../../core/setup.ts';
import { RequestFailure, type ServerConnection } from './server-connection.ts';

const { $schema: _, ...REPLY_JSON_SCHEMA } = z.toJSONSchema(ReplySchema);

// Llama 3.2's template would insert today's date, and Qwen3's would think before it answers.
const TEMPLATE = { chat_template_kwargs: { date_string: '26 Jul 2024', enable_thinking: false } };

/** vLLM and SGLang fill an unset penalty from the model's own defaults, so "none" must be said. */
const EXTENSIONS: Partial<Record<ServerKind, object>> = {
  'llama.cpp': { repeat_penalty: 1, ...TEMPLATE },
  vllm: { repetition_penalty: 1, ...TEMPLATE },
  sglang: { repetition_penalty: 1, ...TEMPLATE },
  other: { repetition_penalty: 1, ...TEMPLATE },
};

/** What a server may refuse and still give a judgment. Without log-probabilities the stated confidence is used. */
const OPTIONAL = ['repetition_penalty', 'chat_template_kwargs', 'top_logprobs', 'logprobs', 'stop'];

/** A text as it stands inside a JSON string. Escaping is a call's largest cost, and three calls share each text. */
const ESCAPED = new LRUCache<string, Buffer>({
  max: 256,
  memoMethod: (text) => Buffer.from(JSON.stringify(text)).subarray(1, -1),
});

const count = z.number().nullish().catch(null);
const Alternative = z.object({
  token: z.string().default(''),
  // Ollama leaves out a zero, and llama.cpp writes null for minus infinity.
  logprob: z.number().default(0).catch(-9999),
  bytes: z.array(z.number()).nullish(),
});
const Choice = z.object({
  message: z.object({ content: z.string().nullish() }),
  finish_reason: z.string().nullish(),
  logprobs: z
    .object({
      content: z.array(Alternative.extend({ top_logprobs: z.array(Alternative).nullish() })).nullish(),
    })
    .nullish()
    .catch(null),
});
const Completion = z.object({
  choices: z.tuple([Choice], Choice),
  usage: z
    .object({
      prompt_tokens: count,
      completion_tokens: count,
      prompt_tokens_details: z.object({ cached_tokens: count }).nullish(),
    })
    .nullish(),
});

export type ChatCall = (
  question: Question,
  signal: AbortSignal,
  options?: { seconds?: number; labelOnly?: boolean },
) => Promise<Reply>;

/** One chat completion under the method's decoding settings. */
export function chatCall(server: ServerConnection, model: ModelSpec): ChatCall {
  const refused = new Set<string>();
  return async function call(question, signal, { seconds, labelOnly = false } = {}): Promise<Reply> {
    const settings = settingsFor(model, labelOnly, refused);
    const body = Buffer.concat([
      Buffer.from(`${JSON.stringify(settings).slice(0, -1)},"messages":[{"role":"user","content":"`),
      ...[question.before, question.text, question.after].map((part) => ESCAPED.memo(part)),
      Buffer.from('"}]}'),
    ]);
    try {
      return replyOf(await server.request('/chat/completions', body, signal, seconds));
    } catch (error) {
      if (!(error instanceof RequestFailure) || ![400, 403, 422].includes(error.status ?? 0)) throw error;
      const named = OPTIONAL.filter(
        (name) => name in settings && new RegExp(`\\b${name}\\b`).test(error.message),
      );
      if (named.length === 0) throw error;
      for (const name of named) refused.add(name);
      return call(question, signal, { seconds, labelOnly });
    }
  };
}

function settingsFor(model: ModelSpec, labelOnly: boolean, refused: Set<string>): object {
  const body: Record<string, unknown> = {
    model: model.name,
    temperature: DECODING.temperature,
    top_p: DECODING.topP,
    seed: DECODING.seed,
    [model.server === 'openai' ? 'max_completion_tokens' : 'max_tokens']: DECODING.maxReplyTokens,
    response_format: {
      type: 'json_schema',
      json_schema: { name: 'judgment', strict: true, schema: REPLY_JSON_SCHEMA },
    },
    ...(refused.has('logprobs') ? {} : { logprobs: true, top_logprobs: 5 }),
    ...(labelOnly && { stop: ['rationale'] }),
    ...EXTENSIONS[model.server],
  };
  for (const name of refused) delete body[name];
  return body;
}

/** Only what the model itself wrote can break the schema. Anything else that went wrong is thrown. */
function replyOf(response: unknown): Reply {
  const completion = Completion.safeParse(response).data;
  if (!completion) throw new RequestFailure('its reply is not a chat completion');
  const [{ message, finish_reason: finishReason = null, logprobs }] = completion.choices;
  const { usage } = completion;
  const content = message.content ?? '';
  if (finishReason === 'content_filter')
    throw new InputError("the server's content filter refused the text.");
  if (finishReason === 'abort' || finishReason === 'error')
    throw new RequestFailure('it broke off its reply');
  if (
    finishReason === 'length' &&
    (usage?.completion_tokens ?? DECODING.maxReplyTokens) < DECODING.maxReplyTokens - 1
  ) {
    throw new RequestFailure('its context length ran out in the middle of the reply', 400);
  }
  if (finishReason === 'length' && /^\s*($|<think>)/.test(content)) {
    throw new InputError(
      'the model spent its whole reply on reasoning; use an instruct model, or turn reasoning off on the server.',
    );
  }
  return {
    content,
    finishReason,
    logprobs: (logprobs?.content ?? null) as Reply['logprobs'],
    promptTokens: usage?.prompt_tokens ?? null,
    cachedTokens: usage?.prompt_tokens_details?.cached_tokens ?? null,
    completionTokens: usage?.completion_tokens ?? null,
  };
}
