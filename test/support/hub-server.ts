import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';

export const HUB_MODEL = 'acme/tiny';
export const COMMIT = 'c0ffee'.padEnd(40, '0');
const isLarge = (file) => /\.(safetensors|bin)$/.test(file);

async function listen(handle) {
  const server = createServer(handle).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

function entryOf([path, bytes], masked) {
  const oid = createHash('sha1').update(`blob ${bytes.length}\0`).update(bytes).digest('hex');
  const lfs = { oid: createHash('sha256').update(bytes).digest('hex'), size: bytes.length };
  if (masked) lfs.oid = '*'.repeat(64);
  return { type: 'file', path, size: bytes.length, oid, ...(isLarge(path) && { lfs }) };
}

/**
 * A model hub with one model. As the real one does, it sends large files from another origin, whose requests are
 * in `downloads`. Set `hub.deliver` to change how their bytes arrive.
 */
export async function startHub(folder, { token } = {}) {
  const files = new Map(readdirSync(folder).map((file) => [file, readFileSync(join(folder, file))]));
  const hub = { files, requests: [], downloads: [], deliver: (response, bytes) => response.end(bytes) };
  const store = await listen(({ url, headers }, response) => {
    hub.downloads.push(headers);
    const whole = files.get(url.slice(1));
    const bytes = whole.subarray(Number(/bytes=(\d+)-/.exec(headers.range)?.[1] ?? 0));
    response.writeHead(headers.range ? 206 : 200, { 'content-length': bytes.length });
    hub.deliver(response, bytes);
  });
  hub.endpoint = await listen(({ url, headers }, response) => {
    hub.requests.push({ url, headers });
    const json = (value) => response.setHeader('content-type', 'application/json').end(JSON.stringify(value));
    if (!url.includes(`/${HUB_MODEL}/`)) return response.writeHead(404).end();
    const barred = token && headers.authorization !== `Bearer ${token}`;
    if (url.includes('/revision/')) return json({ id: HUB_MODEL, sha: COMMIT });
    if (url.includes(`/tree/${COMMIT}`)) return json([...files].map((file) => entryOf(file, barred)));
    if (barred) return response.writeHead(401, { 'x-error-code': 'GatedRepo' }).end();
    const file = url.replace(`/${HUB_MODEL}/resolve/${COMMIT}/`, '');
    return isLarge(file)
      ? response.writeHead(302, { location: `${store}/${file}` }).end()
      : response.end(files.get(file));
  });
  hub.settings = { endpoint: hub.endpoint, token, offline: false };
  return hub;
}
