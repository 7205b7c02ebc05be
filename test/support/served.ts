import { json } from 'node:stream/consumers';
import { request } from 'undici';
import { vi } from 'vitest';
import { until, untilCounted } from './installation.ts';

/** Starts `tribunal serve` in an installation, and gives clients for it as soon as it listens. */
export async function serve(site, args = [], env = {}) {
  const started = site.start(['serve', '--port', '0', ...args], env);
  await until(() => started.output.stdout.includes('Listening') || started.child.exitCode !== null);
  const url = /http:[^,]+/.exec(started.output.stdout)?.[0];
  if (!url) throw new Error(started.output.stderr);
  const authorization = env.TRIBUNAL_TOKEN && `Bearer ${env.TRIBUNAL_TOKEN}`;

  // Not `fetch`, which sets the Host and Sec-Fetch headers itself.
  const send = (path, { headers, ...options } = {}) =>
    request(url + path, { ...options, headers: { authorization, ...headers } });
  const call = async (path, options) => {
    const { statusCode, body } = await send(path, options);
    return { status: statusCode, ...(await json(body)) };
  };
  const get = (path, headers) => call(path, { headers });
  return {
    ...started,
    url,
    send,
    call,
    get,
    post: (path, body, headers) =>
      call(path, {
        method: 'POST',
        body: JSON.stringify(body),
        headers: { 'content-type': 'application/json', ...headers },
      }),
    ready: () => until(async () => (await get('/ready')).ready),
    /** A busy server gives its previous count, which may be from before the step that is waited for. */
    reaches(name, state) {
      const askedAt = vi.getRealSystemTime();
      return untilCounted(async () => {
        const status = await get(`/api/runs/${name}`);
        return status.state === state && Date.parse(status.as_of) >= askedAt;
      });
    },
  };
}

/** A locked table uses up a search's first stretch of time, so that its page must go on by itself. */
export async function whileTextsAreLocked({ query }, search) {
  const lock = query('begin; lock tribunal.texts; select pg_sleep(0.6); commit');
  const sleepers =
    "select from pg_stat_activity where wait_event = 'PgSleep' and datname = current_database()";
  await until(async () => (await query(sleepers)).length > 0);
  await Promise.all([search(), lock]);
}
