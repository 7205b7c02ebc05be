import { z } from 'zod';
import { InputError } from '../../core/errors.ts';
import { hashOfValue } from '../../core/hash.ts';
import type { ModelSpec, ServerKind } from '../../core/setup.ts';
import { RequestFailure, type ServerConnection } from './server-connection.ts';

const LOOKUP_SECONDS = 20;

const size = z.number().int().positive().nullish().catch(null);
const ModelList = z.object({
  data: z.array(
    z.object({
      id: z.string(),
      owned_by: z.string().nullish(),
      root: z.string().nullish(),
      meta: z.record(z.string(), z.unknown()).nullish().catch(null),
      max_model_len: size,
      context_length: size,
      context_window: size,
    }),
  ),
});
type Listed = z.infer<typeof ModelList>['data'][number];

const LlamaProps = z.object({ default_generation_settings: z.object({ n_ctx: size }), total_slots: size });
const OllamaLoaded = z.object({
  models: z.array(
    z.object({
      name: z.string(),
      digest: z.string().nullish(),
      context_length: size,
      details: z.object({ quantization_level: z.string().nullish() }).nullish(),
    }),
  ),
});

const KIND_BY_OWNER: Record<string, ServerKind> = { llamacpp: 'llama.cpp', vllm: 'vllm', sglang: 'sglang' };

export interface ServerFacts {
  spec: ModelSpec;
  /** Null where the server does not say. */
  contextTokens: number | null;
  slots: number | null;
}

/** Learns what a server runs, without a model call. llama.cpp answers to any name, so its list decides. */
export async function describeServer(
  server: ServerConnection,
  wanted: { model: string | undefined; flag: string },
  signal: AbortSignal,
): Promise<ServerFacts> {
  const list = ModelList.safeParse(await server.request('/models', undefined, signal, LOOKUP_SECONDS));
  if (!list.success) throw new RequestFailure('its /models route does not list models', 404);
  const listed = choose(list.data.data, wanted, server.address);
  const spec: ModelSpec = { name: listed.id, revision: null, server: 'other', precision: null };
  const contextTokens = listed.max_model_len ?? listed.context_length ?? listed.context_window ?? null;
  const kind =
    new URL(server.address).hostname === 'api.openai.com' ? 'openai' : KIND_BY_OWNER[listed.owned_by ?? ''];

  if (kind === 'llama.cpp') {
    const props = await lookUp(server, '/props', LlamaProps, signal);
    // The file's size and parameter count tell two quantisations of one name apart.
    const { size: bytes, n_params, n_vocab } = listed.meta ?? {};
    return {
      spec: {
        ...spec,
        server: kind,
        revision: bytes ? hashOfValue([bytes, n_params, n_vocab]).slice(0, 12) : null,
      },
      contextTokens: props?.default_generation_settings.n_ctx ?? contextTokens,
      slots: props?.total_slots ?? null,
    };
  }
  // `root` names the weights behind an alias.
  if (kind)
    return { spec: { ...spec, server: kind, revision: listed.root ?? null }, contextTokens, slots: null };
  return (await describeOllama(server, spec, signal)) ?? { spec, contextTokens, slots: null };
}

/** Undefined when the server has no such route, or answers it in another shape. */
export async function lookUp<T>(
  server: ServerConnection,
  route: string,
  shape: z.ZodType<T>,
  signal: AbortSignal,
  body?: object,
): Promise<T | undefined> {
  try {
    return shape.safeParse(await server.request(server.root + route, body, signal, LOOKUP_SECONDS)).data;
  } catch (error) {
    // A passing fault must not read as "no such route", or it would change the set-up.
    const status = error instanceof RequestFailure ? error.status : undefined;
    if (status === undefined || status === 429 || (status >= 500 && status !== 501)) throw error;
    return undefined;
  }
}

/** Ollama tells a model's context only once it is loaded, which a request without a prompt does. */
async function describeOllama(
  server: ServerConnection,
  spec: ModelSpec,
  signal: AbortSignal,
): Promise<ServerFacts | undefined> {
  let loaded = await lookUp(server, '/api/ps', OllamaLoaded, signal);
  if (!loaded) return undefined;
  if (!loaded.models.some(({ name }) => name === spec.name)) {
    await server.request(`${server.root}/api/generate`, { model: spec.name, stream: false }, signal);
    loaded = await lookUp(server, '/api/ps', OllamaLoaded, signal);
  }
  const model = loaded?.models.find(({ name }) => name === spec.name);
  return {
    spec: {
      ...spec,
      server: 'ollama',
      revision: model?.digest ?? null,
      precision: model?.details?.quantization_level ?? null,
    },
    contextTokens: model?.context_length ?? null,
    // It serves one request at a time by default; the second keeps it from waiting for us.
    slots: 2,
  };
}

function choose(
  models: Listed[],
  { model, flag }: { model: string | undefined; flag: string },
  address: string,
): Listed {
  const chosen =
    model === undefined
      ? models.length === 1 && models[0]
      : (models.find(({ id }) => id === model) ?? models.find(({ id }) => id === `${model}:latest`));
  if (chosen) return chosen;
  const names = models.slice(0, 8).map(({ id }) => id);
  const has =
    names.length === 0 ? 'no model' : `${names.join(', ')}${models.length > names.length ? ' and more' : ''}`;
  const lack = model === undefined ? '' : `, not "${model}"`;
  throw new InputError(`the server at ${address} has ${has}${lack}; name one of its models with ${flag}.`);
}
