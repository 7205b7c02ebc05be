import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { chown, mkdir, mkdtemp, readdir, readFile, rename, rm, stat, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import type pg from 'pg';
import { InputError } from '../../../core/errors.ts';
import { isRoot, postgresPrograms, runsWith, shutDown } from './programs.ts';

const USER = 'tribunal';
const PORT = 5432;
// Postgres refuses to run as root. initdb needs an id with a name, so it gets nobody's. The server then
// gets one that no account has, or every process that runs as nobody could read the record.
const NOBODY = 65534;
const NO_ACCOUNT = 65432;

/** The files and the server process of a data folder's Postgres. Callers take turns. */
export class PostgresCluster {
  readonly logFile: string;
  private readonly data: string;
  private readonly passwordFile: string;

  constructor(folder: string) {
    this.data = join(folder, 'postgres');
    this.logFile = join(this.data, 'server.log');
    this.passwordFile = join(folder, 'private', 'password');
  }

  /** Built beside its place and then moved there, so an interrupted first start leaves no half a database. */
  async create(): Promise<void> {
    if (existsSync(this.data)) return;
    const draft = `${this.data}.new`;
    await rm(draft, { recursive: true, force: true });
    await mkdir(draft, { mode: 0o700 });
    const password = randomBytes(24).toString('hex');
    await writeFile(this.passwordFile, password, { mode: 0o600 });
    const runtime = await runtimeFolder('tribunal-initdb-', NOBODY);
    try {
      const passwordCopy = join(runtime, 'password');
      await writeFile(passwordCopy, password);
      if (isRoot()) await Promise.all([chown(draft, NOBODY, NOBODY), chown(passwordCopy, NOBODY, NOBODY)]);
      const run = await postgresPrograms({ data: draft, runtime, uid: NOBODY });
      const options = [`--username=${USER}`, '--encoding=UTF8', '--locale=C', '--auth=scram-sha-256'];
      await run('initdb', [...options, `--pwfile=${passwordCopy}`]);
    } finally {
      await rm(runtime, { recursive: true, force: true });
    }
    if (isRoot()) await chownAll(draft, NO_ACCOUNT);
    await rename(draft, this.data);
  }

  /** Undefined when this folder's server is not running. */
  async address(): Promise<pg.PoolConfig | undefined> {
    const lock = await this.lockFile();
    if (!lock?.socketFolder || !(await runsWith(lock.pid, await this.name()))) return undefined;
    const host = lock.socketFolder;
    const password = await readFile(this.passwordFile, 'utf8');
    return { host, port: PORT, user: USER, password, database: 'postgres', ssl: false };
  }

  /** It listens on no port, only on a socket in a folder that is closed to other users. */
  async start(): Promise<void> {
    // A server that nothing can reach may be alive, for instance after its socket was cleaned away.
    await this.stop();
    const uid = await this.owner();
    const runtime = await runtimeFolder(await this.name(), uid);
    const settings = {
      listen_addresses: "''",
      port: PORT,
      unix_socket_directories: runtime,
      max_connections: 200,
      max_wal_size: '2GB',
      // A failed statement's text could hold a whole filing.
      log_min_error_statement: 'panic',
      log_checkpoints: 'off',
    };
    const options = Object.entries(settings).map(([name, value]) => `-c ${name}=${value}`);
    await rm(this.logFile, { force: true });
    try {
      const run = await postgresPrograms({ data: this.data, runtime, uid });
      const log = `--log=${basename(this.logFile)}`;
      await run('pg_ctl', ['start', '--wait', '--timeout=600', log, `--options=${options.join(' ')}`]);
    } catch (error) {
      await rm(runtime, { recursive: true, force: true });
      const log = await readFile(this.logFile, 'utf8').catch(() => '');
      const fatal = /(?:FATAL|PANIC): +(.*)/.exec(log)?.[1];
      throw fatal
        ? new InputError(`the embedded Postgres did not start (${fatal}); see ${this.logFile}.`)
        : error;
    }
  }

  async stop(): Promise<void> {
    const lock = await this.lockFile();
    if (!lock) return;
    const name = await this.name();
    await shutDown(lock.pid, name);
    // After a crash Postgres would take a zombie, or a stranger with the same number, for a live server.
    await rm(join(this.data, 'postmaster.pid'), { force: true });
    if (basename(lock.socketFolder).startsWith(name))
      await rm(lock.socketFolder, { recursive: true, force: true });
  }

  /** Marks this folder's server. A copy of the folder has another name, and so never joins the original's. */
  private async name(): Promise<string> {
    const { dev, ino } = await stat(this.data, { bigint: true });
    return `tribunal-${dev.toString(36)}-${ino.toString(36)}-`;
  }

  private async owner(): Promise<number> {
    const { uid } = await stat(this.data);
    if (uid !== 0) return uid;
    // Root's copy or restore of a data folder belongs to root.
    await chownAll(this.data, NO_ACCOUNT);
    return NO_ACCOUNT;
  }

  private async lockFile(): Promise<{ pid: number; socketFolder: string } | undefined> {
    const path = join(this.data, 'postmaster.pid');
    if (!existsSync(path)) return undefined;
    const [pid, , , , socketFolder = ''] = (await readFile(path, 'utf8')).split('\n');
    return { pid: Number(pid), socketFolder };
  }
}

/** Under /tmp, because a socket's path is short and the server's user must be able to reach it. */
async function runtimeFolder(prefix: string, uid: number): Promise<string> {
  const folder = await mkdtemp(join('/tmp', prefix));
  if (isRoot()) await chown(folder, uid, uid);
  return folder;
}

async function chownAll(folder: string, uid: number): Promise<void> {
  const names = await readdir(folder, { recursive: true });
  await Promise.all(['', ...names].map((name) => chown(join(folder, name), uid, uid)));
}
