import { once } from 'node:events';
import { createServer } from 'node:http';
import { gzipSync } from 'node:zlib';

/**
 * Serves GET requests on loopback, and adds `url`, `requests` and `close` to `state`. A reply is
 * `{status, headers, body}`. `state.behave(request, response)` may give one in place of `answer`'s.
 */
export async function startLoggingServer(state, answer) {
  const requests = [];
  const server = createServer(async (incoming, response) => {
    const url = new URL(incoming.url, 'http://localhost');
    const query = Object.fromEntries(url.searchParams);
    const request = {
      url: incoming.url,
      path: url.pathname,
      query,
      headers: incoming.headers,
      at: Date.now(),
    };
    requests.push(request);
    const reply = (await state.behave?.(request, response)) ?? answer(request);
    if (response.headersSent || response.destroyed) return;
    const { status = 200, headers = {}, body = '' } = reply;
    request.status = status;
    const bytes = typeof body === 'string' || Buffer.isBuffer(body) ? body : JSON.stringify(body);
    const packed = bytes.length > 0 && /gzip/.test(incoming.headers['accept-encoding'] ?? '');
    response.writeHead(status, { ...(packed && { 'content-encoding': 'gzip' }), ...headers });
    response.end(packed ? gzipSync(bytes) : bytes);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return Object.assign(state, {
    url: `http://127.0.0.1:${server.address().port}`,
    requests,
    close() {
      server.closeAllConnections();
      server.close();
    },
  });
}
