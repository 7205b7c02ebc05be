import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, onTestFinished, test } from 'vitest';
import { InputError, OutageError } from '../../../core/errors.ts';
import { openServerModel } from '../../../workers/agent/open-server.ts';
import { ServerConnection } from '../../../workers/agent/server-connection.ts';
import { modelServer } from '../../support/desk.ts';
import { completion, failing, saying } from '../../support/model-server.ts';

const { signal } = new AbortController();
const question = (text = 'The filing.', after = '') => ({ before: 'Read: ', text, after });
const onlyFiling =
  (reply) =>
  ({ prompt }) =>
    prompt.includes('The filing.') ? reply : undefined;

async function open(options, { key, model, timeoutSeconds = 60 } = {}) {
  const server = await modelServer(options);
  const connection = new ServerConnection({ url: server.url, key, timeoutSeconds });
  onTestFinished(() => connection.close());
  const flags = { url: '--llm-url', model: '--llm-model' };
  const opened = await openServerModel(connection, { model, flags, timeoutSeconds }, { signal, say() {} });
  return {
    server,
    ...opened,
    failure: (asked = question()) => opened.ask(asked, signal).catch((error) => error),
  };
}

const llamaCpp = (size = 1) => ({
  models: [{ id: 'small.gguf', owned_by: 'llamacpp', meta: { size } }],
  routes: {
    '/props': () => ({ default_generation_settings: { n_ctx: 4096 }, total_slots: 4 }),
    '/tokenize': ({ content }) => ({ tokens: content.split(' ') }),
  },
});

describe('opening a server', () => {
  test("learns llama.cpp's context, slots and tokenizer without a model call", async () => {
    const { server, spec, contextTokens, concurrency, countTokens } = await open(llamaCpp());
    expect([spec.server, contextTokens, concurrency, await countTokens('a b c')]).toEqual([
      'llama.cpp',
      4096,
      4,
      3,
    ]);
    expect(server.callCount).toBe(0);
  });

  test("loads Ollama's model to learn its context, and takes a name without its tag", async () => {
    const loaded = [];
    const routes = {
      '/api/ps': () => ({ models: loaded }),
      '/api/generate': ({ model }) => ({
        done: loaded.push({ name: model, digest: 'abc', context_length: 4096 }),
      }),
    };
    const { spec, contextTokens } = await open(
      { models: [{ id: 'qwen:latest', owned_by: 'library' }], routes },
      { model: 'qwen' },
    );
    expect([spec.server, spec.revision, contextTokens]).toEqual(['ollama', 'abc', 4096]);
  });

  test('refuses a name that the server does not list, and asks for one among several', async () => {
    await expect(open(llamaCpp(), { model: 'large' })).rejects.toThrow(
      /has small.gguf, not "large".*--llm-model/,
    );
    await expect(open({ models: [{ id: 'a' }, { id: 'b' }] })).rejects.toThrow(/has a, b; name one/);
  });
});

describe('a request', () => {
  test("has the method's decoding settings, the schema and the key", async () => {
    const { server, ask } = await open({ models: [{ id: 'm', owned_by: 'vllm' }] }, { key: 'secret' });
    await ask(question(), signal);
    const [{ body, headers }] = server.calls;
    expect(body).toMatchObject({
      model: 'm',
      temperature: 0,
      top_p: 1,
      seed: 42,
      repetition_penalty: 1,
      logprobs: true,
    });
    expect(Object.keys(body.response_format.json_schema.schema.properties)).toEqual([
      'label',
      'rationale',
      'confidence',
    ]);
    expect(headers.authorization).toBe('Bearer secret');
  });

  test('goes without log-probabilities to a server that refuses them', async () => {
    const behave = ({ body }) =>
      body.logprobs
        ? failing(400, 'logprobs is not supported')
        : saying('{"label":"negative","rationale":"A.","confidence":0.7}');
    const { ask } = await open({ behave });
    expect(await ask(question(), signal)).toMatchObject({
      label: 'negative',
      confidence: 0.7,
      confidenceSource: 'stated',
    });
  });

  test('keeps log-probabilities where only their alternatives are refused', async () => {
    const behave = ({ body }) =>
      body.top_logprobs ? failing(400, 'top_logprobs must be at most 1') : undefined;
    const { ask } = await open({ behave });
    expect((await ask(question(), signal)).confidenceSource).toBe('logprobs');
  });

  test('carries any text unchanged', async () => {
    const { ask, server } = await open();
    const text = 'a "quote", \\ \n\0 é 😀 "}]}';
    await ask(question(text, ' End.'), signal);
    expect(server.calls[0].body.messages).toEqual([{ role: 'user', content: `Read: ${text} End.` }]);
  });

  test('about one text waits for the one before, while another text goes at once', async () => {
    const { server, ask } = await open({ behave: () => sleep(50) });
    await Promise.all(
      ['a', 'b', 'c'].flatMap((lens) => ['One.', 'Two.'].map((text) => ask(question(text, lens), signal))),
    );
    expect(server.mostInFlight).toBe(2);
  });
});

describe('a reply that breaks the schema', () => {
  test('is asked for once more, unchanged, and both replies are kept', async () => {
    const replies = [saying('Sure!'), completion({ label: 'positive' })];
    const { server, ask } = await open({ behave: () => replies.shift() });
    const answer = await ask(question(), signal);
    expect([answer.label, answer.replies.length]).toEqual(['positive', 2]);
    expect(server.calls[1].body).toEqual(server.calls[0].body);
  });

  test('twice is neutral with confidence 0', async () => {
    const { server, ask } = await open({ behave: () => saying('Sure!') });
    expect(await ask(question(), signal)).toMatchObject({
      label: 'neutral',
      confidence: 0,
      confidenceSource: 'violation',
    });
    expect(server.callCount).toBe(2);
  });
});

describe('a failure is never a label', () => {
  test.each([401, 429, 500, 503, 404])(
    '%d for every request is an outage, and hides the key',
    async (status) => {
      const { failure } = await open(
        { behave: () => failing(status, 'bad key sk-12345') },
        { key: 'sk-12345' },
      );
      const error = await failure();
      expect(error).toBeInstanceOf(OutageError);
      expect(error.message).toContain(`${status} bad key [key]`);
    },
  );

  test('Retry-After is passed on', async () => {
    const { failure } = await open({ behave: () => failing(429, 'slow down', { 'retry-after': '7' }) });
    expect((await failure()).retryAfterMs).toBe(7000);
  });

  test.each([
    ['a 500', failing(500)],
    ['a 200 without choices', { choices: [] }],
  ])('%s for one request alone costs a try', async (_, reply) => {
    const { failure } = await open({ behave: onlyFiling(reply) });
    expect((await failure()).constructor).toBe(Error);
  });

  test.each([
    ['broken', (response) => response.writeHead(200, { 'content-type': 'application/json' }).end('{"choi')],
    ['stalled', (response) => response.writeHead(200, { 'content-type': 'application/json' }).write('{')],
  ])('a %s body is an outage', async (_, write) => {
    const { failure } = await open(
      { behave: (_call, response) => void write(response) },
      { timeoutSeconds: 0.3 },
    );
    expect(await failure()).toBeInstanceOf(OutageError);
  });

  test.each([
    ['cut in silence', completion({ label: 'positive', promptTokens: 2048 })],
    [
      'refused',
      { status: 400, body: { object: 'error', message: "longer than the model's context length" } },
    ],
  ])('a prompt that was %s fails for good, and names the setting', async (_, reply) => {
    const { failure } = await open({ behave: () => reply });
    const error = await failure(question('Revenue rose in the quarter. '.repeat(1000)));
    expect(error).toBeInstanceOf(InputError);
    expect(error.message).toMatch(/OLLAMA_CONTEXT_LENGTH.*--max-input-tokens/);
  });

  test('a reply spent on reasoning fails for good', async () => {
    const { failure } = await open({
      behave: () => ({ choices: [{ message: { content: null }, finish_reason: 'length' }] }),
    });
    expect((await failure()).message).toMatch(/reasoning/);
  });

  test('a server that comes back with another model is not asked', async () => {
    const { server, failure } = await open({ ...llamaCpp(), behave: () => failing(503, 'Loading model') });
    await failure();
    Object.assign(server, { behave: undefined, models: llamaCpp(2).models, callCount: 0 });
    expect((await failure()).message).toMatch(/no longer serves the same small.gguf/);
    expect(server.callCount).toBe(0);
  });

  test('nor is one that changed its model while nothing was asked of it', async () => {
    const { server, failure } = await open(llamaCpp());
    server.models = llamaCpp(2).models;
    await sleep(1100);
    expect((await failure()).message).toMatch(/no longer serves the same small.gguf/);
    expect(server.callCount).toBe(0);
  });

  test("llama.cpp's full shared context lowers the requests at a time", async () => {
    const { server, failure } = await open(llamaCpp());
    server.behave = async () => {
      await sleep(50);
      return server.mostInFlight > 2 ? failing(500, 'Context size has been exceeded.') : undefined;
    };
    const round = () => Promise.all([1, 2, 3, 4].map((n) => failure(question(`Text ${n}.`))));
    for (const outcome of await round()) expect(outcome).toBeInstanceOf(OutageError);
    server.mostInFlight = 0;
    for (const outcome of await round()) expect(outcome).toHaveProperty('label');
  });
});
