import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { expect, onTestFinished, test } from 'vitest';
import { addDays } from '../../../workers/clients/edgar/business-days.ts';
import { jsonLines, scratchFolder, tribunal } from '../../support/cli.ts';
import { BLOCKED, startEdgarServer } from '../../support/edgar-server.ts';
import { startLoggingServer } from '../../support/logging-server.ts';
import { failing, saying, startModelServer } from '../../support/model-server.ts';
import { barsFrom, startPriceServer } from '../../support/price-server.ts';
import { SERVICES } from '../../support/services.ts';
import { emptyDatabase, freshRedis, hasRedis } from '../../support/stores.ts';
import { writeTinyChatModel, writeTinyFinbert } from '../../support/tiny-models.ts';

const CONTACT = ['--edgar-contact', 'A Desk desk@example.com'];
const listing = (tokens) => ({ models: [{ id: 'test-model', max_model_len: tokens }] });

async function started(starting) {
  const server = await starting;
  onTestFinished(server.close);
  return server;
}

/** Every address is a local server's, and the hub is off. */
async function desk() {
  const folder = scratchFolder();
  const database = await emptyDatabase();
  const model = await started(startModelServer(listing(32_768)));
  const edgar = await started(startEdgarServer({ firms: [{ cik: 1, ticker: 'ONE' }] }));
  const bars = { SPY: barsFrom(addDays(new Date().toISOString(), -12), [100, 101, 102]) };
  const prices = await started(startPriceServer({ bars }));
  const env = {
    DATABASE_URL: database.url,
    HF_HUB_OFFLINE: '1',
    TRIBUNAL_CACHE_DIR: join(folder, 'cache'),
    TRIBUNAL_DEVICE: 'cpu',
    TRIBUNAL_LLM_URL: model.url,
    TRIBUNAL_EDGAR_URL: edgar.url,
    TRIBUNAL_PRICE_URL: prices.url,
  };
  async function doctor(args = [], more = {}) {
    const result = await tribunal(['doctor', '--json', ...args], { env: { ...env, ...more } });
    const lines = jsonLines(result.stdout).map(({ check, status, detail }) => [
      check,
      `${status}: ${detail}`,
    ]);
    return { ...result, found: Object.fromEntries(lines) };
  }
  return { folder, database, model, edgar, prices, env, doctor };
}

const matching = (patterns) =>
  Object.fromEntries(
    Object.entries(patterns).map(([check, pattern]) => [check, expect.stringMatching(pattern)]),
  );

test('a sound set-up passes, at the cost of four probes and one question and with no migration', async () => {
  const { folder, database, model, doctor } = await desk();
  const finbert = join(folder, 'finbert');
  writeTinyFinbert(finbert);
  const { code, found } = await doctor([
    ...CONTACT,
    '--finbert-model',
    finbert,
    '--tiingo-token',
    'test-token',
  ]);
  expect(found).toEqual(
    matching({
      database: /^ok: Postgres \d+; .* will create its tables/,
      redis: /^skipped/,
      'agents model': /^ok: test-model, at http/,
      'agents context': /^ok: 32768 tokens, of which a disclosure gets 8192/,
      'agents settings': /^ok/,
      'agents reply': /^ok/,
      'agents schema': /^ok/,
      'agents log-probabilities': /^ok/,
      finbert: /^ok/,
      device: /^ok: .*CPU/,
      edgar: /^ok/,
      prices: /^ok: tiingo/,
    }),
  );
  expect([code, model.probes.length, model.callCount]).toEqual([0, 4, 1]);
  expect(await database.query("select 1 from pg_namespace where nspname like 'tribunal%'")).toEqual([]);
});

test('it goes on after each failure, names the fix and shows no secret', async () => {
  const { database, model, doctor } = await desk();
  model.routes['/v1/models'] = (_, { headers }) => failing(401, `bad ${headers.authorization}`);
  const { code, found, stdout, stderr } = await doctor(
    ['--edgar-contact', 'A Desk', '--finbert-model', 'no-folder', '--device', 'cuda', '--precision', 'int8'],
    {
      DATABASE_URL: database.url.replace('/test_', '/none_'),
      REDIS_URL: 'secret-one',
      TRIBUNAL_LLM_KEY: 'secret-two',
      TRIBUNAL_TIINGO_TOKEN: 'secret-three',
    },
  );
  expect(found).toEqual(
    matching({
      database: /^failed: .*does not exist.*DATABASE_URL/,
      redis: /^failed: .*redis:\/\/host/,
      agents: /^failed: .*TRIBUNAL_LLM_KEY/,
      finbert: /^failed: .*name a folder/,
      device: /^failed: .*drop --precision/,
      edgar: /^failed: .*--edgar-contact/,
      prices: /^failed: .*--tiingo-token/,
    }),
  );
  expect(code).toBe(1);
  expect(stdout + stderr).not.toContain('secret');
});

test("each agent's own server is judged on its context, schema and log-probabilities", async () => {
  const { model, doctor } = await desk();
  const stated = saying('{"label": "positive", "rationale": "Up.", "confidence": 0.9}');
  const lax = await started(
    startModelServer({ ...listing(4096), habit: (call) => SERVICES.DeepSeek.habit(call) ?? stated }),
  );
  const prose = await started(startModelServer({ ...listing(512), behave: () => saying('It is good.') }));
  model.models = [{ id: 'test-model' }];
  const { code, found } = await doctor(['--guidance-url', lax.url, '--risk-url', prose.url]);
  expect(found).toMatchObject(
    matching({
      'performance context': /^ok: .*no probe found a limit/,
      'performance schema': /^ok/,
      'guidance context': /^warning: 4096 tokens.* not 8192/,
      'guidance schema': /^warning: .*takes no schema/,
      'guidance log-probabilities': /^warning: .*stated confidence/,
      'risk context': /^failed: .*no room/,
      'risk reply': /^failed: .*"It is good.", which has no label/,
    }),
  );
  expect(code).toBe(1);
});

test('a wrong model name and a silent server each fail, and the checks after them run', async () => {
  const { doctor, model } = await desk();
  model.habit = ({ body }) => (body.model === 'other' ? failing(404, 'no such model') : undefined);
  const silent = await started(startLoggingServer({ behave: () => new Promise(() => {}) }));
  const { found } = await doctor([
    '--risk-model',
    'other',
    '--guidance-url',
    silent.url,
    '--check-timeout',
    '3',
  ]);
  expect(found).toMatchObject(
    matching({
      guidance: /^failed: no answer within 3 s; check --guidance-url/,
      risk: /^failed: .*has test-model, not "other".*--risk-model/,
      prices: /^skipped/,
    }),
  );
});

test('with no server or contact it builds no model, calls no source, and only warns', async () => {
  const { folder, edgar, prices, env } = await desk();
  const chat = join(folder, 'chat');
  writeTinyChatModel(chat);
  const { code, stdout } = await tribunal(
    ['doctor', '--llm-model', chat, '--data-dir', join(folder, 'data')],
    {
      env: { ...env, DATABASE_URL: '', TRIBUNAL_LLM_URL: '' },
    },
  );
  expect(stdout).toMatch(/^ok +database: the embedded Postgres/m);
  expect(stdout).toMatch(/^ok +agents model: .*chat can run here/m);
  expect(stdout).toMatch(/^warning +finbert: /m);
  expect(stdout).toMatch(/^warning +edgar: .*--edgar-contact/m);
  expect([code, edgar.requests, prices.requests]).toEqual([0, [], []]);
  expect(readdirSync(folder, { recursive: true }).filter((name) => name.includes('graphs'))).toEqual([]);
});

test("it keeps the workers' pause after a block, and refuses a newer database", async () => {
  const { database, edgar, env, doctor } = await desk();
  expect(await tribunal(['migrate'], { env })).toMatchObject({ code: 0 });
  edgar.behave = () => BLOCKED;
  for (const _ of ['blocked', 'paused']) {
    const { found } = await doctor(CONTACT);
    expect(found).toMatchObject(
      matching({ database: /^ok: .*up to date/, edgar: /^failed: EDGAR has blocked/ }),
    );
  }
  expect(edgar.requests).toHaveLength(1);
  await database.query('update tribunal_migrations.__drizzle_migrations set created_at = created_at + 1');
  expect((await doctor()).found.database).toMatch(/^failed: .* by a newer Tribunal/);
});

test.skipIf(!hasRedis)('a Redis that may evict jobs gets a warning', async () => {
  const { doctor } = await desk();
  const { url } = await freshRedis();
  expect((await doctor(['--redis-url', url])).found.redis).toMatch(/^ok: Redis \d/);
  const redis = new Redis(url);
  await redis.config('SET', 'maxmemory-policy', 'allkeys-lru').finally(() => redis.disconnect());
  expect((await doctor(['--redis-url', url])).found.redis).toMatch(/^warning: .*noeviction/);
});
