import type { ServerKind } from '../../../core/setup.ts';

/** What a service needs that no probe call can find out. All else about it is found by asking. */
export interface ServerTraits {
  kind: ServerKind;
  /** Recognises a hosted service by its address. */
  address?: RegExp;
  /** Recognises a server by `owned_by` in its list of models. */
  owner?: string;
  /** Sent with every question, unless the server refuses it. */
  extras: Record<string, unknown>;
  /** A header that carries the key, beside `Authorization`. */
  keyHeader?: string;
  /** It reasons unless it is told not to, though perhaps not on a question as easy as a probe. */
  reasonsUnasked?: boolean;
  /** The field of its `/tokenize` route that takes the text. */
  tokenizeField?: string;
  /** The context that it tells is the true one, so no long probe is needed. */
  tellsContext?: boolean;
  /** It answers to any model's name, so only its list says what is loaded. */
  answersToAnyName?: boolean;
  /** Started without a number of slots, it has this many, which share one context. */
  slotsOfOneContext?: number;
}

// Llama 3.2's template would insert today's date, and Qwen3's would think before it answers.
const TEMPLATE = { chat_template_kwargs: { date_string: '26 Jul 2024', enable_thinking: false } };
// vLLM and SGLang fill an unset penalty from the model's own defaults, so "none" must be said.
const OPEN_MODEL = { repetition_penalty: 1, ...TEMPLATE };

// biome-ignore format: one service to a line
export const KNOWN_SERVERS = {
  'llama.cpp': { kind: 'llama.cpp', owner: 'llamacpp', extras: { repeat_penalty: 1, ...TEMPLATE }, tokenizeField: 'content', tellsContext: true, answersToAnyName: true, slotsOfOneContext: 4 },
  vllm: { kind: 'vllm', owner: 'vllm', extras: OPEN_MODEL, tokenizeField: 'prompt', tellsContext: true },
  sglang: { kind: 'sglang', owner: 'sglang', extras: OPEN_MODEL, tokenizeField: 'prompt', tellsContext: true },
  ollama: { kind: 'ollama', extras: {}, reasonsUnasked: true, tellsContext: true },
  openai: { kind: 'openai', address: /^https:\/\/api\.openai\.com\//, extras: {} },
  azure: { kind: 'other', address: /^https:\/\/[^/]+\.azure\.(?:com|us|cn)\/|\/openai\/deployments\//, extras: {}, keyHeader: 'api-key' },
  gemini: { kind: 'other', address: /^https:\/\/generativelanguage\.googleapis\.com\//, extras: {}, reasonsUnasked: true },
  // It picks a provider for each call, and would drop the settings that this one lacks.
  openrouter: { kind: 'other', address: /^https:\/\/openrouter\.ai\//, extras: { repetition_penalty: 1, provider: { require_parameters: true } } },
  other: { kind: 'other', extras: OPEN_MODEL },
} satisfies Record<string, ServerTraits>;

export function findTraits(isIt: (service: ServerTraits) => boolean | undefined): ServerTraits | undefined {
  return Object.values<ServerTraits>(KNOWN_SERVERS).find(isIt);
}
