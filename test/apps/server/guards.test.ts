import { expect, test } from 'vitest';
import { checkExposure } from '../../../apps/server/guards.ts';
import { releases } from '../../support/desk.ts';
import { installation } from '../../support/installation.ts';
import { failing } from '../../support/model-server.ts';
import { serve } from '../../support/served.ts';

const TOKEN = 'token-of-the-test-desk';
const GUARDED = [
  '/',
  '/verdicts.csv',
  '/backfills',
  '/static/pages.js',
  '/api/runs',
  '/api/openapi.json',
  '/metrics',
  '/queues',
  '/queues/api/queues',
  '/queues/static/images/logo.svg',
];
const statusOf = async (reply) => {
  const { statusCode, body } = await reply;
  await body.dump();
  return statusCode;
};

test('only loopback may go without a token, and no token may be short', () => {
  for (const host of ['127.0.0.1', '127.8.0.1', 'localhost', '::1'])
    expect(() => checkExposure({ host })).not.toThrow();
  for (const host of ['0.0.0.0', '::', '', '0', '192.0.2.1', '127.0.0.1.example.com']) {
    expect(() => checkExposure({ host }), host).toThrow('needs a token');
    expect(() => checkExposure({ host, token: TOKEN })).not.toThrow();
  }
  for (const token of ['', 'short'])
    expect(() => checkExposure({ host: '0.0.0.0', token })).toThrow('16 or more');
});

test('with no token, only its own pages and local programs are answered, and no request names a path or an address', async () => {
  const site = await installation();
  const [api, exposed] = await Promise.all([
    serve(site),
    site.command('serve', '--host', '0.0.0.0', '--port', '0'),
  ]);
  expect(exposed).toMatchObject({ code: 1, stdout: '', stderr: expect.stringContaining('needs a token') });
  const { host, port } = new URL(api.url);
  expect(host).toBe(`127.0.0.1:${port}`);
  await api.ready();
  expect((await api.get('/api/workers')).workers).toEqual([]);

  const body = { rows: releases(1) };
  for (const headers of [
    { origin: 'http://other.example' },
    { origin: 'null' },
    { origin: 'http://127.0.0.1:1' },
    { 'sec-fetch-site': 'cross-site' },
    { 'sec-fetch-site': 'same-site' },
    {
      host: `other.example:${port}`,
      origin: `http://other.example:${port}`,
      'sec-fetch-site': 'same-origin',
    },
  ]) {
    expect((await api.post('/api/disclosures', body, headers)).status).toBe(403);
    expect((await api.call('/queues/api/queues/pause', { method: 'PUT', headers })).status).toBe(403);
    expect((await api.get('/api/predictions', headers)).status).toBe(403);
    expect((await api.post('/backfills/files', body, headers)).status).toBe(403);
  }
  const link = { 'sec-fetch-site': 'cross-site', 'sec-fetch-dest': 'document' };
  expect((await api.post('/api/aggregators/rollback', undefined, link)).status).toBe(403);
  expect((await api.get('/api/runs', link)).runs).toEqual([]);
  expect(
    (await api.get('/api/runs', { host: `localhost:${port}`, origin: `http://localhost:${port}` })).status,
  ).toBe(200);
  const { headers, body: page } = await api.send('/queues');
  expect(await page.text()).not.toMatch(/https?:/);
  expect(headers['content-security-policy']).toContain("frame-ancestors 'none'");

  for (const name of [
    'universe',
    'input',
    'prices',
    'prompts',
    'ticker_map',
    'llm_url',
    'llmUrl',
    'edgarUrl',
    'llm_model',
  ]) {
    const refusal = { status: 400, error: expect.stringContaining(`Unrecognized key: "${name}"`) };
    expect(await api.post('/api/backfills', { ciks: [1], from: '2024-05-01', [name]: 'x' })).toEqual(refusal);
    expect(await api.post('/api/disclosures', { ...body, [name]: 'x' })).toEqual(refusal);
  }
  expect((await api.post('/api/backfills', { tickers: ['../x'], from: '2024-05-01' })).status).toBe(400);
  expect(
    (await api.post('/api/disclosures', { rows: [{ ...body.rows[0], text: undefined, file: 'x.txt' }] }))
      .status,
  ).toBe(400);
  expect((await api.post('/queues/api/queues/schedule/add', { data: {} })).status).toBe(403);
  expect(site.edgar.requests).toEqual([]);

  const raw = (bytes, type = 'application/json') =>
    api.call('/api/disclosures', { method: 'POST', body: bytes, headers: { 'content-type': type } });
  expect((await raw(JSON.stringify(body), 'text/plain')).status).toBe(415);
  expect((await raw('{"rows": [')).status).toBe(400);
  expect(await raw(Buffer.from('{"rows": [{"text": "é"}]}', 'latin1'))).toMatchObject({
    error: expect.stringContaining('UTF-8'),
  });
  expect(await raw(' '.repeat(16_000_001))).toEqual({ status: 413, error: expect.stringContaining('16 MB') });
});

test('the token guards all but the health checks, and no key reaches the record, the log or a reply', async () => {
  const keys = {
    TRIBUNAL_TOKEN: TOKEN,
    TRIBUNAL_LLM_KEY: 'key-of-the-model',
    TRIBUNAL_TIINGO_TOKEN: 'key-of-the-prices',
  };
  const behave = ({ prompt, headers }) =>
    prompt.includes('number 0.')
      ? failing(400, `prompt is too long for ${headers.authorization}`)
      : undefined;
  const site = await installation({ server: { behave } });
  const api = await serve(site, ['--with-workers', '--log-level', 'debug'], keys);
  await api.ready();
  const basic = (pair) => `Basic ${Buffer.from(pair).toString('base64')}`;
  const ask = (path, authorization) => statusOf(api.send(path, { headers: { authorization } }));
  for (const path of GUARDED) {
    for (const wrong of [undefined, `Bearer ${TOKEN}x`, basic(`${TOKEN}:`)])
      expect(await ask(path, wrong), path).toBe(401);
    for (const right of [`Bearer ${TOKEN}`, basic(`anyone:${TOKEN}`)])
      expect(await ask(path, right), path).toBeLessThan(400);
  }
  expect([await ask('/health'), await ask('/ready')]).toEqual([200, 200]);
  expect((await api.get('/api/runs', { origin: 'http://other.example' })).status).toBe(403);

  await api.post('/api/disclosures', { name: 'own', rows: releases(2) });
  await api.reaches('own', 'incomplete');
  const replies = await Promise.all(
    [...GUARDED, '/runs/own', '/api/workers', '/api/predictions'].map(async (path) =>
      (await api.send(path)).body.text(),
    ),
  );
  const [{ record }] = await site.database.query(
    "select schema_to_xml('tribunal', true, false, '')::text as record",
  );
  for (const text of [replies.join(), record, api.output.stdout + api.output.stderr]) {
    expect(text).toContain('prompt is too long');
    for (const key of Object.values(keys)) expect(text).not.toContain(key);
  }
});
