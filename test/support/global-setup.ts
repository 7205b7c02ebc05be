import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { GenericContainer, getContainerRuntimeClient, Wait } from 'testcontainers';
import { joinEmbeddedPostgres } from '../../apps/runtime/postgres/embedded.ts';

/** Postgres and Redis come from Docker where it runs, and otherwise from the embedded Postgres and the PATH. */
export default async function setup(project) {
  const hasDocker = await getContainerRuntimeClient().then(
    () => true,
    () => false,
  );
  const redis = hasDocker ? 'docker' : spawnSync('redis-server', ['--version']).error ? null : 'path';
  if (!redis) {
    if (process.env.CI) throw new Error('CI must run the Redis tests: install redis-server.');
    console.warn('Neither Docker nor redis-server was found, so the Redis tests are skipped.');
  }
  const { url, stop } = hasDocker ? await containerPostgres() : await embeddedPostgres();
  project.provide('postgresUrl', url);
  project.provide('redis', redis);
  return stop;
}

async function containerPostgres() {
  const password = crypto.randomUUID();
  const container = await new GenericContainer('postgres:18-alpine')
    .withEnvironment({ POSTGRES_PASSWORD: password })
    .withCommand(['postgres', '-c', 'max_connections=400'])
    .withExposedPorts(5432)
    // The image starts a first server only to set itself up.
    .withWaitStrategy(Wait.forLogMessage('database system is ready to accept connections', 2))
    .start();
  return {
    url: `postgres://postgres:${password}@${container.getHost()}:${container.getMappedPort(5432)}/postgres`,
    stop: async () => void (await container.stop()),
  };
}

async function embeddedPostgres() {
  const folder = mkdtempSync(join(tmpdir(), 'tribunal-test-'));
  const { config, leave } = await joinEmbeddedPostgres(folder);
  return {
    url: `postgres://${config.user}:${config.password}@localhost/postgres?host=${config.host}`,
    async stop() {
      await leave();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
