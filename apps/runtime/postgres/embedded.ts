import { mkdir, readFile, realpath, rm, stat, writeFile } from 'node:fs/promises';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { InputError, rootCauseOf } from '../../../core/errors.ts';
import { exclusively } from '../../../workers/file-lock.ts';
import { PostgresCluster } from './cluster.ts';

const IN_USE = "hashtext('tribunal data folder')";
const SETTLING = new Set(['57P03', '57P01']);
const SETTLE_TRIES = 1200;
const LONGEST_TURN_MS = 120_000;
const REJOIN_AGAIN_MS = 500;
const HOST_MARK_EVERY_MS = 5000;

interface EmbeddedPostgres {
  config: pg.PoolConfig;
  /** Stops the server, unless another command is still using it. */
  leave(): Promise<void>;
}

/**
 * Joins the data folder's Postgres, and starts it if need be, also whenever it dies. Each command holds a shared
 * lock in the server, which ends with its connection, so even a killed command stops counting as a user.
 */
export async function joinEmbeddedPostgres(dataDir: string): Promise<EmbeddedPostgres> {
  const folder = await makeFolder(dataDir);
  const cluster = new PostgresCluster(folder);
  const hostMark = join(folder, 'private', 'host');
  const mark = (): Promise<void> => writeFile(hostMark, hostname());
  let { config, session } = await inTurn(folder, async () => {
    await refuseOtherHost(hostMark);
    await mark();
    await cluster.create();
    return joinOrStart(cluster);
  });
  const marking = setInterval(() => mark().catch(() => {}), HOST_MARK_EVERY_MS).unref();

  let isLeaving = false;
  const rejoin = (): Promise<void> =>
    inTurn(folder, async () => {
      if (isLeaving) return;
      ({ config, session } = await joinOrStart(cluster));
      session.once('end', rejoin);
      // A start fails for as long as the dead server's processes have not all ended.
    }).catch(() => void (isLeaving || setTimeout(rejoin, REJOIN_AGAIN_MS).unref()));
  session.once('end', rejoin);

  // Each start has a socket of its own, so a pool's new connections must ask where it is now.
  class Client extends pg.Client {
    constructor(options?: pg.ClientConfig) {
      super({ ...options, ...config });
    }
  }
  return {
    config: { ...config, Client },
    leave: () =>
      inTurn(folder, async () => {
        isLeaving = true;
        session.off('end', rejoin);
        clearInterval(marking);
        const alone = await session.query(`select pg_try_advisory_lock(${IN_USE}) as alone`).then(
          ({ rows }) => rows[0].alone as boolean,
          () => false,
        );
        // Released here and not by the disconnection, which the server may notice after the next command asks.
        await session.query('select pg_advisory_unlock_all()').catch(() => {});
        await session.end();
        if (!alone) return;
        await cluster.stop();
        // Otherwise a fresh copy of the folder would seem, on another host, to be in use.
        await rm(hostMark, { force: true });
      }),
  };
}

async function joinOrStart(cluster: PostgresCluster): Promise<{ config: pg.PoolConfig; session: pg.Client }> {
  const joined = (await connect(cluster)) ?? (await cluster.start().then(() => connect(cluster)));
  if (!joined) throw new Error(`the embedded Postgres started but does not answer; see ${cluster.logFile}.`);
  await joined.session.query(`select pg_advisory_lock_shared(${IN_USE})`);
  return joined;
}

async function makeFolder(dataDir: string): Promise<string> {
  try {
    await mkdir(join(dataDir, 'private'), { recursive: true, mode: 0o700 });
    return await realpath(dataDir);
  } catch (error) {
    throw new InputError(
      `cannot use the data folder (${rootCauseOf(error)}); choose another with --data-dir.`,
    );
  }
}

/** On a shared disk, Postgres cannot see that another host's server has the files open, and would ruin them. */
async function refuseOtherHost(hostMark: string): Promise<void> {
  const host = await readFile(hostMark, 'utf8').catch(() => '');
  if (host === '' || host === hostname()) return;
  if (Date.now() - (await stat(hostMark)).mtimeMs > HOST_MARK_EVERY_MS * 4) return;
  throw new InputError(
    `the host ${host} is using this data folder; choose another with --data-dir, or share a DATABASE_URL.`,
  );
}

/** Starting and stopping happen one command at a time. If a turn lapses, Postgres's own lock file keeps the data safe. */
function inTurn<T>(folder: string, work: () => Promise<T>): Promise<T> {
  return exclusively(join(folder, 'private', 'turn'), AbortSignal.timeout(LONGEST_TURN_MS), work);
}

/** Undefined when no server answers. One that is starting or stopping is waited for. */
async function connect(
  cluster: PostgresCluster,
): Promise<{ config: pg.PoolConfig; session: pg.Client } | undefined> {
  for (let tries = 0; ; tries++) {
    const config = await cluster.address();
    if (!config) return undefined;
    const session = new pg.Client(config).on('error', () => {});
    try {
      await session.connect();
      return { config, session };
    } catch (error) {
      if (!(error instanceof pg.DatabaseError)) return undefined;
      if (!SETTLING.has(error.code ?? '') || tries === SETTLE_TRIES) throw error;
      await sleep(100);
    }
  }
}
