import { z } from 'zod';
import { InputError, OutageError } from '../../../core/errors.ts';
import { hashOfValue } from '../../../core/hash.ts';
import type { ModelSpec } from '../../../core/setup.ts';
import { RequestFailure } from './request-failure.ts';
import type { ServerConnection } from './server-connection.ts';
import { findTraits, KNOWN_SERVERS, type ServerTraits } from './server-traits.ts';

const LOOKUP_SECONDS = 20;

const size = z.number().int().positive().nullish().catch(null);
const Listed = z.object({
  id: z.string(),
  owned_by: z.string().nullish(),
  root: z.string().nullish(),
  meta: z.record(z.string(), z.unknown()).nullish().catch(null),
  max_model_len: size,
  context_length: size,
  context_window: size,
});
type Listed = z.infer<typeof Listed>;
// Together's list is bare, and Ollama's is null while it has no model.
const ModelList = z.union([
  z.array(Listed),
  z.object({ data: z.array(Listed).nullable() }).transform(({ data }) => data ?? []),
]);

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

export interface ServerFacts {
  spec: ModelSpec;
  traits: ServerTraits;
  /** Null where the server does not say. */
  contextTokens: number | null;
  slots: number | null;
  /** For a name that the server's list lacks, what to say if the server does not answer to it either. */
  ifUnknown: InputError | null;
}

/** Learns what a server runs, without a model call. A name is trusted, since many lists are partial or missing. */
export async function describeServer(
  server: ServerConnection,
  { model = deploymentIn(server.address), flag }: { model: string | undefined; flag: string },
  signal: AbortSignal,
): Promise<ServerFacts> {
  const models = await listModels(server, signal).catch((error: unknown) => {
    if (model === undefined || !isNoSuchRoute(error)) throw error;
    return undefined;
  });
  const found = choose(models ?? [], model);
  const owner = (found ?? models?.[0])?.owned_by;
  const traits = server.hosted ?? findTraits((each) => Boolean(owner) && each.owner === owner);
  const ifUnknown = found || !models ? null : noSuchModel(models, model, flag, server.address);
  if (ifUnknown && (model === undefined || traits?.answersToAnyName)) throw ifUnknown;
  const listed = found ?? { id: model as string };
  const facts: ServerFacts = {
    spec: { name: listed.id, revision: null, server: traits?.kind ?? 'other', precision: null },
    traits: traits ?? KNOWN_SERVERS.other,
    contextTokens: listed.max_model_len ?? listed.context_length ?? listed.context_window ?? null,
    slots: null,
    ifUnknown,
  };
  if (!traits) return (await describeOllama(server, facts, signal)) ?? facts;
  if (traits.kind === 'llama.cpp') return describeLlamaCpp(server, facts, listed, signal);
  // `root` names the weights behind an alias.
  return traits.kind === 'other'
    ? facts
    : { ...facts, spec: { ...facts.spec, revision: listed.root ?? null } };
}

/** Undefined when the server has no such route, or answers it in another shape. */
async function lookUp<T>(
  server: ServerConnection,
  route: string,
  shape: z.ZodType<T>,
  signal: AbortSignal,
  body?: object,
): Promise<T | undefined> {
  try {
    return shape.safeParse(await server.request(server.root + route, body, signal, LOOKUP_SECONDS)).data;
  } catch (error) {
    if (isNoSuchRoute(error)) return undefined;
    throw error;
  }
}

/** A passing fault must not read as "no such route", or it would change the set-up. */
function isNoSuchRoute(error: unknown): boolean {
  if (!(error instanceof RequestFailure) || error.status === undefined || error.isOverQuota) return false;
  return error.status < 500 || error.status === 501;
}

async function listModels(server: ServerConnection, signal: AbortSignal): Promise<Listed[]> {
  const list = ModelList.safeParse(await server.request('/models', undefined, signal, LOOKUP_SECONDS));
  if (!list.success) throw new RequestFailure('its /models route does not list models', 404);
  return list.data;
}

async function describeLlamaCpp(
  server: ServerConnection,
  facts: ServerFacts,
  { meta }: Listed,
  signal: AbortSignal,
): Promise<ServerFacts> {
  const props = await lookUp(server, '/props', LlamaProps, signal);
  // The file's size and parameter count tell two quantisations of one name apart.
  const { size: bytes, n_params, n_vocab } = meta ?? {};
  return {
    ...facts,
    spec: { ...facts.spec, revision: bytes ? hashOfValue([bytes, n_params, n_vocab]).slice(0, 12) : null },
    contextTokens: props?.default_generation_settings.n_ctx ?? facts.contextTokens,
    slots: props?.total_slots ?? null,
  };
}

/** Ollama tells a model's context only once it is loaded, which a request without a prompt does. */
async function describeOllama(
  server: ServerConnection,
  facts: ServerFacts,
  signal: AbortSignal,
): Promise<ServerFacts | undefined> {
  const { spec } = facts;
  let loaded = await lookUp(server, '/api/ps', OllamaLoaded, signal);
  if (!loaded) return undefined;
  if (!loaded.models.some(({ name }) => name === spec.name)) {
    await server
      .request(`${server.root}/api/generate`, { model: spec.name, stream: false }, signal)
      .catch((error: unknown) => Promise.reject((isNoSuchRoute(error) && facts.ifUnknown) || error));
    loaded = await lookUp(server, '/api/ps', OllamaLoaded, signal);
  }
  const model = loaded?.models.find(({ name }) => name === spec.name);
  const precision = model?.details?.quantization_level ?? null;
  return {
    ...facts,
    spec: { ...spec, server: 'ollama', revision: model?.digest ?? null, precision },
    traits: KNOWN_SERVERS.ollama,
    contextTokens: model?.context_length ?? null,
    // It serves one request at a time by default; the second keeps it from waiting for us.
    slots: 2,
  };
}

/** Azure's address for one deployment names it. */
function deploymentIn(address: string): string | undefined {
  return /\/openai\/deployments\/([^/]+)$/.exec(address)?.[1];
}

function choose(models: Listed[], model: string | undefined): Listed | undefined {
  if (model === undefined) return models.length === 1 ? models[0] : undefined;
  return models.find(({ id }) => id === model) ?? models.find(({ id }) => id === `${model}:latest`);
}

function noSuchModel(models: Listed[], model: string | undefined, flag: string, address: string): InputError {
  const names = models.slice(0, 8).map(({ id }) => id);
  const has =
    names.length === 0 ? 'no model' : `${names.join(', ')}${models.length > names.length ? ' and more' : ''}`;
  const lack = model === undefined ? '' : `, not "${model}"`;
  return new InputError(`the server at ${address} has ${has}${lack}; name one of its models with ${flag}.`);
}

const Tokenized = z.object({ tokens: z.array(z.unknown()) });

export type Tokenize = (text: string) => Promise<unknown[]>;

/** The server's own tokenizer. Null where the server has no route for that. */
export async function serverTokenizer(
  server: ServerConnection,
  { spec, traits: { tokenizeField } }: ServerFacts,
  signal: AbortSignal,
): Promise<Tokenize | null> {
  if (!tokenizeField) return null;
  const bodyFor = (text: string): object => ({
    model: spec.name,
    [tokenizeField]: text,
    add_special_tokens: false,
  });
  if (!(await lookUp(server, '/tokenize', Tokenized, signal, bodyFor('Sales rose.')))) return null;

  const tokenize: Tokenize = async (text) =>
    Tokenized.parse(await server.request(`${server.root}/tokenize`, bodyFor(text), signal)).tokens;
  return async (text) => {
    try {
      return await tokenize(text);
    } catch (error) {
      if (!(error instanceof RequestFailure)) throw error;
      const cause = `${server.address}: ${error.message}`;
      const down = await tokenize('Sales rose.').then(
        () => false,
        () => true,
      );
      throw down || error.isOverQuota || error.isBusy
        ? new OutageError(cause, { retryAfterMs: error.retryAfterMs })
        : new Error(cause);
    }
  };
}
