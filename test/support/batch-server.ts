import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { failing, replyTo } from './model-server.ts';

/** It tells its context, so that no probe is long. */
export const MODELS = [{ id: 'test-model', owned_by: 'vllm', max_model_len: 32_768 }];

const promptOf = ({ messages }) => messages[0].content;
const tokensOf = (lines) => lines.reduce((sum, { body }) => sum + promptOf(body).length / 4, 0);
const isOpen = ({ status }) => ['validating', 'in_progress', 'cancelling'].includes(status);

/**
 * OpenAI's batch API, as its guide describes it, beside ordinary calls. A batch moves one status on each time that it
 * is read. `answer(prompt)` may give a completion, a failure, or 'expire'. `around(step, when)` is awaited before and
 * after each step, and cuts the connection if it gives true.
 */
export async function batchServer(options = {}) {
  const state = {
    queueTokens: Number.POSITIVE_INFINITY,
    ...options,
    batches: [],
    requests: [],
    billed: [],
    calls: [],
  };
  const files = new Map();
  let fileCount = 0;
  const store = (lines) => {
    if (lines.length === 0) return null;
    files.set(`file-${++fileCount}`, lines);
    return `file-${fileCount}`;
  };
  const shown = ({ lines: _, ...batch }) => batch;

  function validate(batch) {
    const queued = state.batches
      .filter(({ status }) => status === 'in_progress')
      .flatMap(({ lines }) => lines);
    const ids = new Set(batch.lines.map(({ custom_id }) => custom_id));
    const code =
      state.invalid ||
      (ids.size < batch.lines.length && 'duplicate_custom_id') ||
      (tokensOf([...queued, ...batch.lines]) > state.queueTokens && 'token_limit_exceeded');
    if (code)
      Object.assign(batch, {
        status: 'failed',
        errors: { data: [{ code, message: 'Refused.', line: null }] },
      });
    else batch.status = 'in_progress';
    if (!code) state.requests.push(...batch.lines.map(({ body }) => promptOf(body)));
  }

  /** A cancelled batch has got through half of its requests. Results do not keep their order. */
  function finish(batch) {
    const isCancelled = batch.status === 'cancelling';
    const results = batch.lines.toReversed().map(({ custom_id, body }, at) => {
      const reply =
        isCancelled && at % 2 ? 'cancel' : (state.answer?.(promptOf(body)) ?? replyTo(promptOf(body)));
      const code = { expire: 'batch_expired', cancel: 'batch_cancelled' }[reply];
      if (code) return { custom_id, response: null, error: { code, message: 'Not run.' } };
      if (!reply.status) state.billed.push({ prompt: promptOf(body), usage: reply.usage });
      return {
        custom_id,
        response: { status_code: reply.status ?? 200, body: reply.body ?? reply },
        error: null,
      };
    });
    const good = results.filter(({ response }) => response?.status_code === 200);
    const ending = results.some(({ error }) => error) ? 'expired' : 'completed';
    Object.assign(batch, {
      status: isCancelled ? 'cancelled' : ending,
      output_file_id: store(good),
      error_file_id: store(results.filter((result) => !good.includes(result))),
      request_counts: { total: results.length, completed: good.length, failed: results.length - good.length },
    });
  }

  const find = (id) => state.batches.find((batch) => batch.id === id);
  const steps = {
    'GET /models': ['models', () => ({ data: MODELS })],
    'POST /chat/completions': [
      'call',
      async ({ sent }) => {
        const prompt = promptOf(await sent.json());
        state.calls.push(prompt);
        return state.answer?.(prompt) ?? replyTo(prompt);
      },
    ],
    'POST /files': [
      'upload',
      async ({ sent }) => {
        const form = await sent.formData();
        if (form.get('purpose') !== 'batch' || !form.get('file').name.endsWith('.jsonl')) return failing(400);
        return { id: store((await form.get('file').text()).trimEnd().split('\n').map(JSON.parse)) };
      },
    ],
    'POST /batches': [
      'create',
      async ({ sent }) => {
        const order = await sent.json();
        const lines = files.get(order.input_file_id);
        if (!lines?.every(({ url }) => url === order.endpoint) || order.completion_window !== '24h')
          return failing(400);
        state.batches.push({ ...order, id: `batch-${state.batches.length}`, status: 'validating', lines });
        return { body: shown(state.batches.at(-1)) };
      },
    ],
    // Newest first, and one to a page.
    'GET /batches': [
      'list',
      ({ query }) => {
        const at =
          (query.has('after') ? state.batches.indexOf(find(query.get('after'))) : state.batches.length) - 1;
        return { object: 'list', data: at < 0 ? [] : [shown(state.batches[at])], has_more: at > 0 };
      },
    ],
    'GET /batches/ID': [
      'retrieve',
      ({ id }) => {
        const batch = find(id);
        if (batch.status === 'validating') validate(batch);
        else if (isOpen(batch) && (!state.isSlow || batch.status === 'cancelling')) finish(batch);
        return { body: shown(batch) };
      },
    ],
    'POST /batches/ID/cancel': [
      'cancel',
      ({ id }) =>
        isOpen(find(id)) ? { body: shown(Object.assign(find(id), { status: 'cancelling' })) } : failing(409),
    ],
    'GET /files/ID/content': [
      'download',
      ({ id }) => ({
        text: files
          .get(id)
          .map((line) => JSON.stringify(line))
          .join('\n'),
      }),
    ],
    'DELETE /files/ID': ['delete', ({ id }) => ({ deleted: files.delete(id) })],
  };

  const server = createServer(async (request, response) => {
    const { pathname, searchParams: query } = new URL(request.url, 'http://localhost');
    const [id] = /(file|batch)-\d+/.exec(pathname) ?? [];
    const [step, act] = steps[`${request.method} ${pathname.slice('/v1'.length).replace(id, 'ID')}`] ?? [];
    const sent = new Response(await buffer(request), {
      headers: { 'content-type': request.headers['content-type'] },
    });
    if (await state.around?.(step, 'before')) return response.destroy();
    const reply = act ? await act({ id, query, sent }) : failing(404);
    if (await state.around?.(step, 'after')) return response.destroy();
    response.writeHead(reply.status ?? 200).end(reply.text ?? JSON.stringify(reply.body ?? reply));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return Object.assign(state, { url: `http://127.0.0.1:${server.address().port}/v1` });
}
