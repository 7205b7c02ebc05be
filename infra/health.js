// usage: node health.js server|worker|record
// A container's health check. It exits with 0 only if all is well.
import { hostname } from 'node:os';
import pg from 'pg';

async function hasRows(query, values) {
  const client = new pg.Client(process.env.DATABASE_URL);
  await client.connect();
  return (await client.query(query, values).finally(() => client.end())).rowCount > 0;
}

const CHECKS = {
  server: async () => (await fetch(`http://127.0.0.1:${process.env.TRIBUNAL_PORT}/ready`)).ok,
  // A worker renews its row every few seconds, so this also fails when it is frozen.
  worker: () =>
    hasRows('select from tribunal.workers where starts_with(host, $1) and alive_until > now()', [
      `${hostname()}:`,
    ]),
  record: () => hasRows('select'),
};

process.exitCode = (await CHECKS[process.argv[2]]()) ? 0 : 1;
