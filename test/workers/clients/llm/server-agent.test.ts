import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { InputError, OutageError, UnusableReplyError } from '../../../../core/errors.ts';
import { departuresOfTerms } from '../../../../core/judgment/terms.ts';
import { openServerModel } from '../../../../workers/clients/llm/open-server.ts';
import { ServerConnection } from '../../../../workers/clients/llm/server-connection.ts';
import { modelServer } from '../../../support/desk.ts';
import { completion, failing, replyTo, saying } from '../../../support/model-server.ts';
import { cuttingAt, refusing, SERVICES, withText } from '../../../support/services.ts';

const { signal } = new AbortController();
setMaxListeners(0, signal);
const question = (text = 'The filing.', after = '') => ({ before: 'Read: ', text, after });
const onlyFiling =
  (reply) =>
  ({ prompt }) =>
    prompt.includes('The filing.') ? reply : undefined;

async function open(options, { key, model, timeoutSeconds = 60, waitSeconds = 2, path = '/v1' } = {}) {
  const server = await modelServer(options);
  const connection = new ServerConnection({ url: server.url.replace('/v1', path), key, timeoutSeconds });
  onTestFinished(() => connection.close());
  const flags = { url: '--llm-url', model: '--llm-model' };
  const waiting = { signal, seconds: waitSeconds, onWait() {} };
  const opened = await openServerModel(connection, { model, flags, wantedTokens: 9216 }, waiting);
  return {
    server,
    ...opened,
    failure: (asked = question()) => opened.ask(asked, signal).catch((error) => error),
  };
}

const llamaCpp = (size = 1, slots = 4) => ({
  models: [{ id: 'small.gguf', owned_by: 'llamacpp', meta: { size } }],
  routes: {
    '/props': () => ({ default_generation_settings: { n_ctx: 4096 }, total_slots: slots }),
    '/tokenize': ({ content }) => ({ tokens: content.split(' ') }),
  },
});

describe('opening a server', () => {
  test("learns llama.cpp's context, slots and tokenizer with no long probe", async () => {
    const { server, spec, contextTokens, concurrency, countTokens } = await open(llamaCpp());
    expect([spec.server, contextTokens, concurrency, await countTokens('a b c')]).toEqual([
      'llama.cpp',
      4096,
      4,
      3,
    ]);
    expect(server.probes.map(({ prompt }) => prompt.length < 1000)).toEqual([true, true, true]);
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

  test('trusts a name that no list has, until the server does not answer to it', async () => {
    const path = '/openai/deployments/mine?api-version=2024-10-21';
    const { server, spec } = await open({}, { key: 'secret', path });
    expect([spec.name, server.probes[0].headers['api-key']]).toEqual(['mine', 'secret']);
    const habit = () => failing(404, 'The model does not exist');
    await expect(open({ habit }, { model: 'typo' })).rejects.toThrow(/has test-model, not "typo"/);
  });

  test.each([
    [failing(401, 'bad key'), /refused the key .*TRIBUNAL_LLM_KEY/],
    [failing(400, 'no'), /refuses the simplest request \(400 no\); check --llm-url/],
    [failing(402, 'Payment required'), /402 Payment required; check the account's credit/],
    [{ error: { message: 'Insufficient credits' } }, /Insufficient credits; check the account's credit/],
    [saying('I cannot help.'), /gave no label .* "I cannot help."; use an instruct model/],
    [saying(''), /its reply is empty/],
  ])('refuses a server that answers every probe with %j', async (reply, message) => {
    await expect(open({ habit: () => reply })).rejects.toThrow(message);
  });

  test('waits for a server that is loading, and not beyond its time for one that hangs', async () => {
    const replies = [failing(503, 'Loading model'), failing(429)];
    expect((await open({ habit: () => replies.shift() }, { waitSeconds: 60 })).terms.confidence).toBe(
      'logprobs',
    );
    await expect(open({ habit: () => new Promise(() => {}) })).rejects.toThrow(/no reply within 2 s/);
  });
});

describe('the terms', () => {
  test.each([
    ['an OpenAI reasoning model', 'stated', [/no temperature/, /top-p/, /minimal effort.*4096/, /stated/]],
    ['Anthropic', 'stated', [/top-p/, /stated/]],
    ['Gemini', 'stated', [/no seed/, /stated/]],
    ['DeepSeek', 'logprobs', [/no schema/]],
    ['Together', 'logprobs', []],
    ['Azure, which lists base models', 'logprobs', []],
    ['Ollama with a thinking model', 'logprobs', []],
    ['gpt-oss', 'logprobs', [/low effort.*4096/]],
    ['a gateway that names no cause', 'logprobs', [/no seed/, /own label's probability/]],
  ])('of %s are settled before the first question', async (name, confidenceSource, departures) => {
    const { server, terms, ask } = await open(SERVICES[name], { model: 'test-model' });
    expect(departuresOfTerms(terms)).toEqual(departures.map((it) => expect.stringMatching(it)));
    const { label } = JSON.parse(replyTo('Read: The filing.').choices[0].message.content);
    expect(await ask({ ...question(), labelOnly: true }, signal)).toMatchObject({ label, confidenceSource });
    expect(server.callCount).toBe(1);
  });

  test('keep log-probabilities that are refused only once', async () => {
    const replies = [failing(400, 'logprobs is not supported')];
    expect((await open({ habit: () => replies.shift() })).terms.confidence).toBe('logprobs');
  });

  test('take the stated confidence always where log-probabilities come only sometimes', async () => {
    let calls = 0;
    const { ask } = await open({ habit: ({ prompt }) => (calls++ % 2 ? withText(prompt) : undefined) });
    for (const text of ['One.', 'Two.'])
      expect(await ask(question(text), signal)).toMatchObject({
        confidence: 0.5,
        confidenceSource: 'stated',
      });
  });

  test('let no stated confidence in among log-probabilities', async () => {
    const { failure } = await open({ behave: ({ prompt }) => withText(prompt) });
    expect(await failure()).toBeInstanceOf(UnusableReplyError);
  });

  test("pin the name in the model's first reply, and no question is asked of another", async () => {
    let model = 'small-2024';
    const { server, failure } = await open({ habit: ({ prompt }) => ({ ...replyTo(prompt), model }) });
    model = 'small-2025';
    for (const error of [await failure(), await failure()]) {
      expect(error).toBeInstanceOf(OutageError);
      expect(error.message).toMatch(/now answers as small-2025, and no longer as small-2024/);
    }
    expect(server.callCount).toBe(1);
    model = 'small-2024';
    expect(await failure()).toHaveProperty('label');
  });

  test("make it the row's fault where only its reply comes from another model", async () => {
    const habit = ({ prompt, isProbe }) => ({ ...replyTo(prompt), model: isProbe ? 'first' : 'fallback' });
    expect(await (await open({ habit })).failure()).toBeInstanceOf(UnusableReplyError);
  });

  test('go on without a stop word that is refused', async () => {
    const { ask } = await open({ habit: refusing({ stop: "Unsupported parameter: 'stop'" }) });
    expect((await ask({ ...question(), labelOnly: true }, signal)).confidenceSource).toBe('logprobs');
  });
});

describe('a brief reply', () => {
  const brief = (text) => ({ ...question(text), isBrief: true });
  /** Writes this rationale up to the first of the stops, or as far as `cutAt` characters. */
  const writing =
    (rationale, cutAt) =>
    ({ body }) => {
      const reply = completion({ label: 'negative', rationale });
      const [{ message }] = reply.choices;
      for (const stop of body.stop ?? []) [message.content] = message.content.split(stop);
      if (cutAt) {
        message.content = message.content.slice(0, cutAt);
        reply.choices[0].finish_reason = 'length';
      }
      return reply;
    };

  test.each([
    ['Acme Inc. lost 2.5% of U.S. sales.', 'Acme Inc. lost 2.5% of U.S. sales.'],
    ['Sales fell. This is bad.', 'Sales fell.'],
    ['It says "no confidence."', 'It says "no confidence."'],
    ['Sales fell', 'Sales fell'],
    ['Sales fell and fell.', 'Sales fell…', 46],
  ])('to %j keeps the label and its probabilities', async (written, rationale, cutAt) => {
    const { server, ask } = await open({ behave: writing(written, cutAt) });
    const { replies: _, ...whole } = await ask(question(), signal);
    expect(await ask(brief(), signal)).toMatchObject({ ...whole, rationale });
    const [first, { stop, ...second }] = server.calls.map(({ body }) => body);
    expect(stop).toHaveLength(4);
    expect(second).toEqual({ ...first, max_tokens: 64 });
  });

  test.each([{ isBrief: true }, { labelOnly: true }])(
    'has no stop that a label may begin: %j',
    async (how) => {
      const { server, ask } = await open();
      await ask({ ...question(), labels: ['minor', 'economic'], ...how }, signal);
      expect(server.calls[0].body.stop.map((stop) => stop[0])).toEqual(['.', '.', '.', '.']);
    },
  );

  test.each(['Gemini', 'DeepSeek', 'gpt-oss'])('is not asked of %s', async (name) => {
    const { server, ask, terms } = await open(SERVICES[name], { model: 'test-model' });
    await ask(brief(), signal);
    const { model: _, messages: __, ...settings } = server.calls[0].body;
    expect(settings).toEqual(terms.settings);
  });

  test.each([
    ['refuses a stop and names no cause', failing(400, 'Bad request')],
    ['ignores its schema', saying('Here is my reply')],
  ])('is given up on a server that %s', async (_, stopped) => {
    const { server, ask } = await open({ behave: ({ body }) => body.stop && stopped });
    for (const text of ['One.', 'Two.'])
      expect((await ask(brief(text), signal)).rationale).toMatch(/^Reason/);
    expect(server.calls.map(({ body }) => 'stop' in body)).toEqual([true, false, false]);
  });
});

describe('the true context', () => {
  const refusingOver =
    (status, message) =>
    ({ prompt }) =>
      prompt.length > 4 * 4096 ? failing(status, message) : undefined;

  test.each([
    ['has room', undefined, null],
    ['cuts in silence', cuttingAt(4096), 4096],
    [
      'names its limit',
      refusingOver(400, 'maximum context length is 4096 tokens, and you requested 9,011'),
      4096,
    ],
    ['only says "too long"', refusingOver(400, 'prompt too long'), 2304],
    ['has a rate limit under the budget', refusingOver(429, 'Request too large'), null],
    ['counts no tokens', () => completion({ label: 'neutral', promptTokens: 10 }), null],
  ])('of a server that %s', async (_, habit, tokens) => {
    expect((await open({ habit })).contextTokens).toBe(tokens);
  });

  test('is checked again after an outage', async () => {
    const { server, failure } = await open({ behave: () => failing(500) });
    await failure();
    Object.assign(server, { behave: undefined, habit: cuttingAt(4096) });
    expect((await failure()).message).toMatch(/now has a context of only 4096/);
  });

  test.each([24_500, 16_500])(
    'is checked again before the answer to a prompt of %d characters stands',
    async (length) => {
      const { server, failure } = await open();
      const long = question('Sales rose. '.repeat(length / 12));
      expect([(await failure(long)).label !== undefined, server.probes.length]).toEqual([true, 4]);
      server.habit = cuttingAt(4096);
      expect((await failure(long)).message).toMatch(/now has a context of only 4096/);
    },
  );

  test('is not doubted for a count that leaves out the cached tokens', async () => {
    const { failure } = await open({ behave: () => completion({ label: 'positive', promptTokens: 60 }) });
    expect(await failure(question('Sales rose. '.repeat(500)))).toHaveProperty('label');
  });

  test('that a prompt fills to the last token was cut', async () => {
    const { failure } = await open({ habit: cuttingAt(4096) });
    expect((await failure(question('1,000,000 '.repeat(1700)))).message).toMatch(/cut the prompt to 4096/);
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

  test("carries nothing of OpenAI's own variables to another server, and follows no redirect", async () => {
    for (const name of ['API_KEY', 'ADMIN_KEY', 'ORG_ID', 'PROJECT_ID'])
      vi.stubEnv(`OPENAI_${name}`, 'private');
    vi.stubEnv('OPENAI_CUSTOM_HEADERS', 'X-Token: private');
    onTestFinished(() => vi.unstubAllEnvs());
    const elsewhere = await modelServer();
    const behave = () => failing(307, 'moved', { location: `${elsewhere.url}/chat/completions` });
    const { server, failure } = await open({ behave });
    expect((await failure()).message).toMatch(/307 moved/);
    expect(JSON.stringify(server.calls[0].headers)).not.toContain('private');
    expect(elsewhere.callCount).toBe(0);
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

describe('a reply without a label', () => {
  test('is asked for once more, unchanged, and both replies are kept', async () => {
    const replies = [saying('Sure!'), completion({ label: 'positive' })];
    const { server, ask } = await open({ behave: () => replies.shift() });
    const answer = await ask(question(), signal);
    expect([answer.label, answer.replies.length]).toEqual(['positive', 2]);
    expect(server.calls[1].body).toEqual(server.calls[0].body);
  });

  test('twice gives only the placeholder', async () => {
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
  test.each([401, 402, 429, 500, 503, 404])(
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
    ['an error inside a 200', { error: { message: 'Provider returned error' } }],
  ])('%s for one request alone costs a try', async (_, reply) => {
    const { failure } = await open({ behave: onlyFiling(reply) });
    expect((await failure()).constructor).toBe(Error);
  });

  test('an empty reply is a fault of the server', async () => {
    const { failure } = await open({ behave: onlyFiling(saying('')) });
    expect(await failure()).toBeInstanceOf(UnusableReplyError);
  });

  test.each([failing(402, 'Insufficient credits'), { error: { message: 'Insufficient credits' } }])(
    'a lack of credit is an outage with its message, even where a short probe is affordable',
    async (reply) => {
      const error = await (await open({ behave: onlyFiling(reply) })).failure();
      expect([error.constructor, error.message]).toEqual([
        OutageError,
        expect.stringContaining('Insufficient credits'),
      ]);
    },
  );

  test('a request that is over the rate limit by itself fails for good', async () => {
    const { failure } = await open({
      behave: onlyFiling(failing(429, 'Request too large for m: Limit 30000')),
    });
    const error = await failure();
    expect([error.constructor, error.message]).toEqual([
      InputError,
      expect.stringMatching(/too large.*--max-input-tokens/),
    ]);
  });

  test.each([
    ['that text alone', ({ isProbe }) => !isProbe, InputError],
    ['every long prompt', ({ prompt }) => prompt.length > 1000, OutageError],
  ])('a rate limit that always meets %s', async (_, isRefused, last) => {
    const { failure } = await open({ behave: (call) => (isRefused(call) ? failing(429) : undefined) });
    const errors = [];
    while (errors.length < 12) errors.push((await failure(question('Sales rose. '.repeat(100)))).constructor);
    expect(errors).toEqual([...Array(11).fill(OutageError), last]);
  });

  test('many texts that fail in a row are an outage, though probes pass', async () => {
    const { failure } = await open({ behave: ({ isProbe }) => (isProbe ? sleep(200) : failing(500)) });
    const errors = await Promise.all(Array.from({ length: 12 }, (_, n) => failure(question(`Text ${n}.`))));
    expect(new Set(errors.map((error) => error.constructor))).toEqual(new Set([OutageError]));
  });

  test('a text that takes the server down each time is blamed, and those beside it are not', async () => {
    const { server, failure } = await open();
    let isDown = false;
    server.behave = async ({ prompt }, response) => {
      isDown ||= prompt.includes('The filing.');
      await sleep(20);
      if (isDown) response.destroy();
    };
    const outcomes = new Map();
    for (let restarts = 0; restarts < 8 && outcomes.size < 2; restarts++) {
      isDown = false;
      const open = ['Another.', 'The filing.'].filter((text) => !outcomes.has(text));
      for (const [at, outcome] of (await Promise.all(open.map((text) => failure(question(text))))).entries())
        if (!(outcome instanceof OutageError)) outcomes.set(open[at], outcome);
    }
    expect(outcomes.get('Another.')).toHaveProperty('label');
    expect(outcomes.get('The filing.')).toBeInstanceOf(InputError);
  });

  test('an endless reply is dropped at the limit', async () => {
    let megabytes = 0;
    const behave = async ({ isProbe }, response) => {
      if (isProbe) return;
      for (; megabytes < 1200 && !response.destroyed; megabytes++)
        await new Promise((resolve) => response.write(Buffer.alloc(2 ** 20, ' '), resolve));
    };
    expect((await (await open({ behave })).failure()).message).toMatch(/over the limit of 16 MB/);
    expect(megabytes).toBeLessThan(64);
  });

  test('a server that hangs is said to, long before the timeout', async () => {
    const { server, failure, silence } = await open({ behave: () => new Promise(() => {}) });
    void failure();
    await vi.waitUntil(() => server.callCount === 1);
    expect(silence()).toBeNull();
    const later = vi.spyOn(performance, 'now').mockReturnValue(performance.now() + 61_000);
    onTestFinished(() => later.mockRestore());
    expect(silence()).toMatch(/no reply for over 60 s/);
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

  test('a reply spent on reasoning gets more room once, and then fails for good', async () => {
    const { server, failure } = await open({
      behave: () => ({ choices: [{ message: { content: null }, finish_reason: 'length' }] }),
    });
    expect((await failure()).message).toMatch(/reasoning/);
    expect(server.calls.map(({ body }) => body.max_tokens)).toEqual([200, 800]);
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
    const later = vi.spyOn(performance, 'now').mockReturnValue(performance.now() + 1100);
    onTestFinished(() => later.mockRestore());
    expect((await failure()).message).toMatch(/no longer serves the same small.gguf/);
    expect(server.callCount).toBe(0);
  });

  test.each([
    [4, 0],
    [3, 3],
  ])(
    "llama.cpp's %d slots are not sent more than their shared context holds, after %d outages",
    async (slots, outages) => {
      const { server, failure } = await open(llamaCpp(1, slots));
      server.behave = async () => {
        await sleep(50);
        return server.mostInFlight > 2 ? failing(500, 'Context size has been exceeded.') : undefined;
      };
      const round = () => Promise.all([1, 2, 3].map((n) => failure(question(`Text ${n}. `.repeat(300)))));
      expect((await round()).filter((outcome) => outcome instanceof OutageError)).toHaveLength(outages);
      server.mostInFlight = 0;
      for (const outcome of await round()) expect(outcome).toHaveProperty('label');
      expect(server.mostInFlight).toBe(2);
    },
  );
});
