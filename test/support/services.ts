import { completion, failing, replyTo } from './model-server.ts';

/** Refuses the first of these fields that a request has, in a service's own words. */
export const refusing =
  (complaints) =>
  ({ body }) => {
    const field = Object.keys(complaints).find((name) => name in body);
    return field && failing(400, complaints[field]);
  };

/** The usual reply, with its text changed and no log-probabilities. */
export function withText(prompt, change = (text) => text, more = {}) {
  const reply = replyTo(prompt);
  const [{ message }] = reply.choices;
  return {
    ...reply,
    choices: [{ message: { content: change(message.content) }, finish_reason: 'stop', ...more }],
  };
}

const spentOnThoughts = (message = {}) => ({
  choices: [{ message: { content: '', ...message }, finish_reason: 'length' }],
});
const unknownFields = (say) => ({
  repetition_penalty: say('repetition_penalty'),
  chat_template_kwargs: say('chat_template_kwargs'),
});

/** Options of `startModelServer`, for servers that behave as these services' own documents and bug reports say. */
export const SERVICES = {
  'an OpenAI reasoning model': {
    habit(call) {
      const { reasoning_effort: effort = 'medium', max_completion_tokens: room } = call.body;
      const refusal = refusing({
        ...unknownFields((name) => `Unknown parameter: '${name}'.`),
        max_tokens:
          "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.",
        temperature: "Unsupported value: 'temperature' does not support 0 with this model.",
        top_p: "Unsupported parameter: 'top_p' is not supported with this model.",
        logprobs: "Unsupported parameter: 'logprobs' is not supported with this model.",
      })(call);
      if (refusal) return refusal;
      if (effort === 'none')
        return failing(400, "Unsupported value: 'reasoning_effort' does not support 'none'.");
      return room < 1000 ? spentOnThoughts() : withText(call.prompt);
    },
  },
  Anthropic: {
    routes: { '/v1/models': () => failing(401, 'x-api-key header is required') },
    habit: ({ body, prompt }) =>
      'temperature' in body && 'top_p' in body
        ? failing(400, '`temperature` and `top_p` cannot both be specified for this model.')
        : withText(prompt, (json) => `Here it is:\n\`\`\`json\n${json}\n\`\`\``),
  },
  Gemini: {
    models: [{ id: 'models/test-model' }, { id: 'models/other' }],
    habit({ body, prompt }) {
      const field = ['seed', 'repetition_penalty', 'chat_template_kwargs'].find((name) => name in body);
      const message = field
        ? `Invalid JSON payload received. Unknown name "${field}"`
        : body.logprobs && 'Logprobs is not enabled for this model';
      if (message) return { status: 400, body: [{ error: { code: 400, message } }] };
      return body.reasoning_effort === 'none' ? withText(prompt) : spentOnThoughts();
    },
  },
  DeepSeek: {
    habit: ({ body }) =>
      body.response_format?.type === 'json_schema'
        ? failing(400, 'This response_format type is unavailable now')
        : undefined,
  },
  Together: {
    routes: { '/v1/models': () => [{ id: 'test-model', context_length: 32_768 }, { id: 'other' }] },
    habit({ prompt }) {
      const { content } = replyTo(prompt).choices[0].logprobs;
      const logprobs = {
        tokens: content.map(({ token }) => token),
        token_logprobs: content.map(({ logprob }) => logprob),
      };
      return withText(prompt, undefined, { logprobs });
    },
  },
  'Azure, which lists base models': { models: [{ id: 'gpt-4o' }, { id: 'gpt-4o-mini' }] },
  'Ollama with a thinking model': {
    routes: {
      '/api/ps': () => ({ models: [{ name: 'test-model', digest: 'abc', context_length: 16_384 }] }),
    },
    habit: ({ body }) =>
      body.reasoning_effort === 'none' ? undefined : spentOnThoughts({ reasoning: 'Hm.' }),
  },
  'gpt-oss': {
    models: [{ id: 'test-model', owned_by: 'vllm', max_model_len: 131_072 }],
    habit({ body, prompt }) {
      const { reasoning_effort: effort = 'medium', max_tokens: room } = body;
      if (!['low', 'medium', 'high'].includes(effort))
        return failing(400, 'Harmony does not support this reasoning_effort');
      if (effort !== 'low' || room < 1000) return spentOnThoughts({ reasoning_content: 'Hm.' });
      const reply = replyTo(prompt);
      reply.choices[0].message.reasoning_content = 'The rationale is plain.';
      return reply;
    },
  },
  'a gateway that names no cause': {
    habit: ({ body }) =>
      'seed' in body || 'top_logprobs' in body ? failing(400, 'Invalid request') : undefined,
  },
};

/** Reads at most this many tokens of a prompt, and says so only in its count. */
export const cuttingAt =
  (tokens) =>
  ({ prompt }) =>
    completion({ label: 'positive', promptTokens: Math.min(Math.ceil(prompt.length / 4), tokens) });
