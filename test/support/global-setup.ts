import { spawnSync } from 'node:child_process';
import { chownSync, mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { GenericContainer, getContainerRuntimeClient, Wait } from 'testcontainers';
import { isRoot, postgresPrograms } from '../../apps/runtime/postgres/programs.ts';

const CONNECTIONS = 'max_connections=600';
const NOBODY = 65534;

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
    .withCommand(['postgres', '-c', CONNECTIONS])
    .withExposedPorts(5432)
    // The image starts a first server only to set itself up.
    .withWaitStrategy(Wait.forLogMessage('database system is ready to accept connections', 2))
    .start();
  return {
    url: `postgres://postgres:${password}@${container.getHost()}:${container.getMappedPort(5432)}/postgres`,
    stop: async () => void (await container.stop()),
  };
}

/** The embedded Postgres's programs, since its own server takes too few connections for many tests at once. */
async function embeddedPostgres() {
  const folder = mkdtempSync('/tmp/tribunal-test-');
  const data = join(folder, 'postgres');
  mkdirSync(data, { mode: 0o700 });
  if (isRoot()) for (const path of [folder, data]) chownSync(path, NOBODY, NOBODY);
  const run = await postgresPrograms({ data, runtime: folder, uid: NOBODY });
  // Its only socket is in a closed folder.
  await run('initdb', ['--username=tribunal', '--encoding=UTF8', '--locale=C', '--auth=trust', '--no-sync']);
  const options = `-h '' -k ${folder} -c ${CONNECTIONS} -c max_wal_size=2GB`;
  await run('pg_ctl', ['start', '--wait', '--log=server.log', `--options=${options}`]);
  return {
    url: `postgres://tribunal:${crypto.randomUUID()}@localhost/postgres?host=${folder}`,
    async stop() {
      await run('pg_ctl', ['stop', '--wait', '--mode=immediate']);
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
