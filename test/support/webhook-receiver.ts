import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

export const SECRET = 'a-secret-for-this-test';
export const PATH = '/hooks/path-token';

/** It answers with `status`, or hangs up if that is 0. `args` aim a scheduler at it. */
export async function startReceiver() {
  const receiver = { status: 204, calls: [] };
  const server = createServer(async (request, response) => {
    const body = await text(request);
    const call = { path: request.url, headers: request.headers, body, at: Date.now() };
    receiver.calls.push({ ...call, ...JSON.parse(body || '{}') });
    if (receiver.status) response.writeHead(receiver.status, { location: '/elsewhere' }).end(PATH);
    else response.destroy();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close());
  const url = `http://127.0.0.1:${server.address().port}${PATH}`;
  return Object.assign(receiver, { args: ['--webhook-url', url, '--webhook-secret', SECRET] });
}
