import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

const LABELS = ['positive', 'neutral', 'negative'];

export function token(text, logprob = 0, top = []) {
  const entry = (piece, value) => ({ token: piece, logprob: value, bytes: [...Buffer.from(piece)] });
  return { ...entry(text, logprob), top_logprobs: top.map(([piece, value]) => entry(piece, value)) };
}

/** A chat completion whose label has the given probability, and whose rivals share the rest. */
export function completion({
  label,
  probability = 0.8,
  rationale = 'A reason.',
  promptTokens = 0,
  labels = LABELS,
}) {
  const logprobOf = (name) =>
    Math.log(name === label ? probability : (1 - probability) / (labels.length - 1));
  const tokens = [
    token('{"label": "'),
    token(
      label,
      logprobOf(label),
      labels.map((name) => [name, logprobOf(name)]),
    ),
    token(`", "rationale": ${JSON.stringify(rationale)}, "confidence": 0.5}`),
  ];
  return {
    choices: [
      {
        message: { role: 'assistant', content: tokens.map((entry) => entry.token).join('') },
        finish_reason: 'stop',
        logprobs: { content: tokens },
      },
    ],
    usage: { prompt_tokens: promptTokens, completion_tokens: tokens.length },
  };
}

export function saying(content) {
  return { choices: [{ message: { role: 'assistant', content }, finish_reason: 'stop' }] };
}

export function failing(status, message = 'refused', headers = {}) {
  return { status, headers, body: { error: { message } } };
}

/** The same prompt always gets the same reply. */
export function replyTo(prompt, labels = LABELS) {
  const digest = createHash('sha256').update(prompt).digest();
  return completion({
    labels,
    label: labels[digest[0] % labels.length],
    probability: 0.4 + digest[1] / 512,
    rationale: `Reason ${digest.toString('hex', 2, 5)}.`,
    promptTokens: Math.ceil(prompt.length / 4),
  });
}

function stoppedAt(stop, reply) {
  const message = reply.choices?.[0].message;
  if (stop && message) [message.content] = message.content.split(stop);
  return reply;
}

function agentOf(prompt) {
  if (prompt.includes('what could go wrong')) return 'risk';
  if (prompt.includes('what the company expects')) return 'guidance';
  return prompt.includes('has already delivered') ? 'performance' : null;
}

/**
 * An OpenAI-compatible server on loopback. `behave(call, response)` may give a completion, a
 * `{status, headers, body}`, or nothing for the usual reply. It begins with the first question, and so stands for what
 * goes wrong in a run. `habit` is the same from the first probe on. `routes` adds a server's own routes.
 */
export async function startModelServer({
  models = [{ id: 'test-model' }],
  routes = {},
  behave,
  habit,
  keepCalls = true,
} = {}) {
  const state = {
    models,
    routes,
    behave,
    habit,
    probes: [],
    calls: [],
    callCount: 0,
    inFlight: 0,
    mostInFlight: 0,
  };

  async function answer(request, response) {
    const body = request.method === 'POST' ? await json(request) : undefined;
    const route = state.routes[request.url];
    if (route) return route(body, request);
    if (request.url === '/v1/models') return { object: 'list', data: state.models };
    if (!/\/chat\/completions(\?|$)/.test(request.url)) return failing(404, 'no such route');
    const prompt = body.messages.map(({ content }) => content).join('\n');
    const call = {
      body,
      prompt,
      agent: agentOf(prompt),
      isProbe: /^Test \d+\. /.test(prompt),
      headers: request.headers,
    };
    if (!call.isProbe) state.callCount++;
    if (keepCalls) state[call.isProbe ? 'probes' : 'calls'].push(call);
    state.mostInFlight = Math.max(state.mostInFlight, ++state.inFlight);
    try {
      const behaved = state.callCount > 0 ? await state.behave?.(call, response) : undefined;
      const labels = body.response_format?.json_schema?.schema.properties.label.enum;
      return stoppedAt(
        body.stop?.[0],
        behaved ?? (await state.habit?.(call, response)) ?? replyTo(prompt, labels),
      );
    } finally {
      state.inFlight--;
    }
  }

  const server = createServer(async (request, response) => {
    const reply = await answer(request, response).catch((error) => failing(500, error.message));
    if (response.headersSent || response.destroyed) return;
    const { status = 200, headers = {}, body = reply } = reply;
    response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return Object.assign(state, {
    url: `http://127.0.0.1:${server.address().port}/v1`,
    close() {
      server.closeAllConnections();
      server.close();
    },
  });
}
