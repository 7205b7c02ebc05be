import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { joinEmbeddedPostgres } from '../../apps/runtime/embedded-postgres.ts';

export default async function setup(project) {
  if (spawnSync('redis-server', ['--version']).error) {
    if (process.env.CI) throw new Error('CI must run the Redis tests: install redis-server.');
    console.warn('redis-server is not on the PATH, so the Redis tests are skipped.');
  }
  const folder = mkdtempSync(join(tmpdir(), 'tribunal-test-'));
  const { config, leave } = await joinEmbeddedPostgres(folder);
  project.provide(
    'postgresUrl',
    `postgres://${config.user}:${config.password}@localhost/postgres?host=${config.host}`,
  );
  return async () => {
    await leave();
    rmSync(folder, { recursive: true, force: true });
  };
}
