import { once } from 'node:events';
import { createServer } from 'node:http';
import { fetch, request } from 'undici';
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { OutsideService } from '../../../workers/clients/outside-service.ts';
import { outgoingDispatcher } from '../../../workers/clients/proxy.ts';
import { HubClient } from '../../../workers/inference/checkpoints/hub-checkpoint.ts';

/** Answers with its name, refuses tunnels, and keeps what it was asked. */
async function listener(name) {
  const asked = [];
  const server = createServer(({ url, headers }, response) => {
    asked.push({ url, headers });
    if (!url.endsWith('/silent')) response.end(name);
  });
  server.on('connect', ({ url, headers }, socket) => {
    asked.push({ url, headers });
    socket.end('HTTP/1.1 403 Forbidden\r\n\r\n');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const { port } = server.address();
  return { asked, port, host: `127.0.0.1:${port}` };
}

const lookup = (_name, _options, found) => found(null, [{ address: '127.0.0.1', family: 4 }]);
const answerOf = async (url) =>
  (await fetch(url, { dispatcher: outgoingDispatcher({ connect: { lookup } }) })).text();

beforeEach(() => {
  for (const name of Object.keys(process.env)) if (/_proxy$/i.test(name)) vi.stubEnv(name, undefined);
});
afterEach(() => vi.unstubAllEnvs());

test('the proxy gets every request but those for this machine and for NO_PROXY', async () => {
  const [proxy, { port }] = [await listener('proxy'), await listener('server')];
  expect(await answerOf(`http://far.invalid:${port}`)).toBe('server');
  vi.stubEnv('http_proxy', proxy.host);
  vi.stubEnv('NO_PROXY', '.desk.invalid');
  expect(await answerOf(`http://far.invalid:${port}/a?b=c`)).toBe('proxy');
  for (const host of ['gpu.desk.invalid', 'localhost', '127.0.0.1', '0.0.0.0'])
    expect(await answerOf(`http://${host}:${port}`), host).toBe('server');
  expect(proxy.asked.map(({ url }) => url)).toEqual([`http://far.invalid:${port}/a?b=c`]);
});

test("HTTPS goes through a tunnel, whose proxy gets its own password and none of the request's", async () => {
  const proxy = await listener('proxy');
  vi.stubEnv('HTTPS_PROXY', `http://desk:p%40ss@${proxy.host}`);
  const options = { dispatcher: outgoingDispatcher(), headers: { authorization: 'Bearer key' } };
  await expect(request('https://far.invalid/path', options)).rejects.toThrow(/Proxy response \(403\)/);
  const [{ url, headers }] = proxy.asked;
  expect([url, headers['proxy-authorization'], headers.authorization]).toEqual([
    'far.invalid:443',
    `Basic ${btoa('desk:p@ss')}`,
    undefined,
  ]);
});

test('a time limit holds through a proxy', async () => {
  vi.stubEnv('HTTP_PROXY', (await listener('proxy')).host);
  const dispatcher = outgoingDispatcher({ headersTimeout: 1 });
  await expect(request('http://far.invalid/silent', { dispatcher })).rejects.toThrow(/Headers Timeout/);
});

test('outside services and the model hub are reached through the proxy, with their headers', async () => {
  const proxy = await listener('proxy');
  vi.stubEnv('HTTP_PROXY', proxy.host);
  const { signal } = new AbortController();
  const service = new OutsideService({ gate: { turn: async () => {} }, headers: { 'user-agent': 'A Desk' } });
  await service.get('http://edgar.invalid/filing', signal);
  await new HubClient('a/b', { hub: { endpoint: 'http://hub.invalid' }, signal }).open('c', 'file', 7);
  expect(proxy.asked).toMatchObject([
    { url: 'http://edgar.invalid/filing', headers: { 'user-agent': 'A Desk' } },
    { url: 'http://hub.invalid/a/b/resolve/c/file', headers: { range: 'bytes=7-' } },
  ]);
});

test('a proxy that is no address is refused, and its password is not shown', () => {
  vi.stubEnv('HTTPS_PROXY', 'ftp://desk:secret@proxy.invalid');
  expect(outgoingDispatcher).toThrow(/^HTTPS_PROXY is not a proxy's address; write it like \S+$/);
});
