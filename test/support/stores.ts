import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { inject, onTestFinished } from 'vitest';
import { openPool } from '../../db/database.ts';
import { freePort } from './free-port.ts';

export const hasRedis = Boolean(inject('redis'));

/** Connections outlast the gap between two polls, since a new one costs more than most queries, and then close. */
export const briefly = (url) => ({ connectionString: url, idleTimeoutMillis: 1000, max: 3 });

function databaseAt(url) {
  const pool = openPool(briefly(url));
  return { url, query: async (text, values) => (await pool.query(text, values)).rows };
}

/** A database of the current test's own, with no rows. Tribunal's tables may be there already. */
export function freshDatabase() {
  return copyOf(inject('migratedTemplate') ?? 'template1');
}

/** The same, as a user hands it over: with no tables. */
export function emptyDatabase() {
  return copyOf('template1');
}

async function copyOf(template) {
  const name = `test_${randomUUID().replaceAll('-', '')}`;
  const url = new URL(inject('postgresUrl'));
  await databaseAt(url.href).query(`create database ${name} template ${template} strategy file_copy`);
  url.pathname = name;
  return databaseAt(url.href);
}

/** A Redis of the current test's own, which keeps nothing on disk. */
export async function freshRedis() {
  if (inject('redis') === 'docker') {
    const { GenericContainer } = await import('testcontainers');
    const container = await new GenericContainer('redis:8-alpine').withExposedPorts(6379).start();
    onTestFinished(async () => void (await container.stop()));
    return { url: `redis://${container.getHost()}:${container.getMappedPort(6379)}` };
  }
  const port = await freePort();
  const server = spawn('redis-server', ['--port', port, '--bind', '127.0.0.1', '--save', '']);
  onTestFinished(() => server.kill('SIGKILL'));
  let log = '';
  while (!log.includes('Ready to accept')) log += (await once(server.stdout, 'data'))[0];
  return { url: `redis://127.0.0.1:${port}` };
}

/** The embedded Postgres of a data folder, unless it is between two lives. */
export function postgresOf(dataDir) {
  try {
    const [pid, , , , socket] = readFileSync(join(dataDir, 'postgres', 'postmaster.pid'), 'utf8').split('\n');
    return socket ? { pid: Number(pid), socket } : undefined;
  } catch {
    return undefined;
  }
}
