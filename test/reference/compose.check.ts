import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { joinEmbeddedPostgres } from '../../apps/runtime/postgres/embedded.ts';
import { scratchFolder, startTribunal, tribunal } from '../support/cli.ts';
import { modelServer } from '../support/desk.ts';
import { startEdgarServer } from '../support/edgar-server.ts';
import { freePort } from '../support/free-port.ts';
import { filing, until } from '../support/installation.ts';
import { startPriceServer } from '../support/price-server.ts';
import { writeTinyFinbert } from '../support/tiny-models.ts';

const run = promisify(execFile);
const COMPOSE = join(process.env.REFERENCE_SCRATCH, 'compose/bin/docker-compose');
const EXAMPLE = readFileSync('infra/env.example', 'utf8');
const SECRETS = {
  POSTGRES_PASSWORD: 'forpostgres',
  REDIS_PASSWORD: 'forredis',
  TRIBUNAL_TOKEN: 'token-of-the-test-desk',
};
const FILLED = {
  ...SECRETS,
  TRIBUNAL_EDGAR_CONTACT: 'Test Desk desk@example.com',
  PRIVATE_ADDRESS: '192.0.2.1',
};
const VARIANTS = {
  cpu: '',
  gpu: '--profile gpu',
  paper: '-f docker-compose.yml -f infra/paper-pool.yml --profile paper',
  host: '--env-file .env -f infra/gpu-host.yml',
};

/** The services, as Compose resolves them for a user who has filled in the example. */
async function servicesOf(flags, filled = FILLED) {
  const cwd = scratchFolder();
  for (const name of ['docker-compose.yml', 'infra']) cpSync(name, join(cwd, name), { recursive: true });
  const lines = Object.entries(filled).map(([name, value]) => `${name}=${value}`);
  writeFileSync(join(cwd, '.env'), EXAMPLE + lines.join('\n'));
  const args = [...flags.split(' ').filter(Boolean), 'config', '--format', 'json'];
  return JSON.parse((await run(COMPOSE, args, { cwd, env: { HOME: cwd } })).stdout).services;
}

const published = (services) =>
  Object.entries(services).flatMap(([name, { ports = [] }]) =>
    ports.map((port) => `${name} ${port.host_ip}`),
  );

test('no secret has a default, and the stores open only on the address that is named', async () => {
  for (const name of Object.keys(SECRETS)) {
    const { [name]: _, ...rest } = FILLED;
    await expect(servicesOf('', rest)).rejects.toThrow(name);
  }
  const opened = await servicesOf('-f docker-compose.yml -f infra/private-network.yml');
  expect(published(opened)).toEqual(['postgres 192.0.2.1', 'redis 192.0.2.1', 'server 127.0.0.1']);
});

test.each(Object.keys(VARIANTS))(
  '%s: every service is watched, may drain, and is not exposed',
  async (variant) => {
    const services = await servicesOf(VARIANTS[variant]);
    expect(published(services)).toEqual(variant === 'host' ? [] : ['server 127.0.0.1']);
    for (const [name, { healthcheck, build, stop_grace_period }] of Object.entries(services)) {
      expect(Boolean(healthcheck), name).toBe(name !== 'migrate');
      if (build) expect(stop_grace_period, name).toBe('11m0s');
    }
    const tone = Object.values(services).filter(({ command }) => command.includes('finbert'));
    expect(tone.map(({ build, command }) => [build.target, command.at(-1)])).toEqual([
      variant === 'cpu' ? ['cpu', 'finbert'] : ['cuda', 'cuda'],
    ]);
  },
);

test.each([
  ['gpu', ['vllm', 'finbert-gpu']],
  ['host', ['vllm', 'finbert-gpu']],
  ['paper', ['vllm-performance', 'vllm-guidance', 'finbert-gpu']],
])('%s: the services on GPU 0 start in turn', async (variant, order) => {
  const services = await servicesOf(VARIANTS[variant]);
  const sharing = Object.keys(services).filter((name) =>
    services[name].deploy?.resources.reservations.devices[0].device_ids.includes('0'),
  );
  expect(sharing.sort()).toEqual(order.toSorted());
  for (const [at, name] of order.slice(1).entries())
    expect(services[name].depends_on[order[at]].condition, name).toBe('service_healthy');
});

test('the CLI knows every variable, and takes the commands of the GPU services', async () => {
  const variants = await Promise.all(
    ['gpu', 'paper', 'host'].map((variant) => servicesOf(VARIANTS[variant])),
  );
  const ours = variants.flatMap(Object.entries).filter(([, { build }]) => build);
  const { stdout: help } = await tribunal(['serve', '--help-all']);
  const named = (EXAMPLE + ours.flatMap(([, { environment }]) => Object.keys(environment)).join()).match(
    /TRIBUNAL_\w+/g,
  );
  for (const name of new Set(named)) expect(help).toMatch(new RegExp(`env:\\s+${name}\\)`));

  // A database that is not there stops each command just after its settings have been accepted.
  const DATABASE_URL = `postgres://localhost/none?host=${scratchFolder()}`;
  for (const [name, { command, environment }] of new Map(
    ours.filter(([name]) => /-(gpu|pool)$/.test(name)),
  )) {
    const { stderr } = await tribunal(command, { env: { ...environment, DATABASE_URL } });
    expect(stderr, name).toContain('cannot use the database');
  }
});

test('the default services, run as plain processes, pass their health checks, score a backfill and stop cleanly', async () => {
  const { redis, postgres: _, migrate, ...services } = await servicesOf('');
  const cwd = scratchFolder();
  const local = await standIns(cwd, redis.command);
  const envOf = ({ environment }) => ({ ...environment, ...local });
  const isHealthy = (service) => {
    const [, , script, role] = service.healthcheck.test;
    return run(process.execPath, [resolve(script.replace('/app/', '')), role], { env: envOf(service) }).then(
      Boolean,
      () => false,
    );
  };
  expect((await tribunal(migrate.command, { cwd, env: envOf(migrate) })).code).toBe(0);
  expect([await isHealthy(services.agent), await isHealthy(services.server)]).toEqual([false, false]);

  const started = Object.values(services).map((service) =>
    startTribunal(service.command, { cwd, env: envOf(service) }),
  );
  onTestFinished(() => started.map(({ child }) => child.kill('SIGKILL')));
  await until(
    () =>
      started.every(
        ({ output, child }) =>
          /ready|Listening/.test(output.stdout + output.stderr) || child.exitCode !== null,
      ),
    240_000,
  );
  for (const name of ['server', 'scheduler', 'agent'])
    expect(await isHealthy(services[name]), name).toBe(true);

  const headers = { authorization: `Bearer ${SECRETS.TRIBUNAL_TOKEN}`, 'content-type': 'application/json' };
  const api = async (path, options) =>
    (await fetch(`http://127.0.0.1:${local.TRIBUNAL_PORT}/api/${path}`, { headers, ...options })).json();
  const body = JSON.stringify({ name: 'may', tickers: ['ZZQA'], from: '2024-05-01', to: '2024-05-31' });
  expect(await api('backfills', { method: 'POST', body })).toMatchObject({
    run: { found: 1 },
    notices: [expect.stringContaining('Yahoo')],
  });
  await expect
    .poll(() => api('runs/may'), { timeout: 120_000, interval: 500 })
    .toMatchObject({ state: 'done', scored: 1 });

  for (const { child } of started) child.kill('SIGTERM');
  for (const { done } of started) expect(await done).toMatchObject({ code: 0 });
});

/** The settings that aim the services at local stores and servers. Redis runs with Compose's own command. */
async function standIns(cwd, [redisProgram, ...redisFlags]) {
  const { config, leave } = await joinEmbeddedPostgres(join(cwd, 'data'));
  const redisPort = await freePort();
  const redis = spawn(redisProgram, [...redisFlags, '--port', redisPort, '--bind', '127.0.0.1'], { cwd });
  for (let log = ''; !log.includes('Ready to accept'); ) log += (await once(redis.stdout, 'data'))[0];
  const edgar = await startEdgarServer({
    firms: [{ cik: 1, ticker: 'ZZQA' }],
    filings: [filing(1, 1, '20240502162000')],
  });
  const prices = await startPriceServer();
  onTestFinished(() => Promise.all([redis.kill('SIGKILL'), leave(), edgar.close(), prices.close()]));
  await writeTinyFinbert(join(cwd, 'tone'));
  return {
    DATABASE_URL: `postgres://${config.user}:${config.password}@localhost/postgres?host=${config.host}`,
    REDIS_URL: `redis://:${SECRETS.REDIS_PASSWORD}@127.0.0.1:${redisPort}`,
    TRIBUNAL_PORT: String(await freePort()),
    TRIBUNAL_LLM_URL: (await modelServer()).url,
    TRIBUNAL_EDGAR_URL: edgar.url,
    TRIBUNAL_PRICE_URL: prices.url,
    TRIBUNAL_TICKERS: 'ZZQA',
    TRIBUNAL_FINBERT_MODEL: 'tone',
    TRIBUNAL_CACHE_DIR: 'cache',
  };
}
