// With CI=true, FAULT_ROWS=18420 gives the full form, which also prints how long each recovery took.
import { createHash } from 'node:crypto';
import { rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Redis } from 'ioredis';
import { expect, onTestFinished, test } from 'vitest';
import { joinEmbeddedPostgres } from '../../apps/runtime/postgres/embedded.ts';
import { scratchFolder } from '../support/cli.ts';
import { hugeTable, releases, SMALL_HEAP } from '../support/desk.ts';
import { installation, until } from '../support/installation.ts';
import { failing } from '../support/model-server.ts';
import { hasRedis, postgresOf } from '../support/stores.ts';

const ROWS = Number(process.env.FAULT_ROWS ?? 800);
const SEED = process.env.FAULT_SEED ?? '1';
const SLOTS = 4;
const AGENT = ['agent', '--llm-timeout', '10', '--llm-concurrency', String(SLOTS)];
const ROLES = [AGENT, AGENT, ['preprocess', 'aggregate']];
// The faults take about four minutes, and the work must outlast them on a busy machine too.
const CALL_MS = (600_000 * 2 * SLOTS) / (3 * ROWS);
// After a fault, as many calls as the workers had in hand are quick, or each recovery would take half a minute.
const QUICK_MS = Math.min(CALL_MS, 100);
// A reply is still in flight until its worker has stored it.
const STORING_MS = 3000;

const draw = (name) => createHash('sha256').update(`${SEED} ${name}`).digest().readUInt32BE();

/** A Postgres that can crash and come back at the same address. */
async function fragilePostgres() {
  const folder = scratchFolder();
  const { config, leave } = await joinEmbeddedPostgres(folder);
  onTestFinished(leave);
  const socket = join(folder, 'socket');
  symlinkSync(config.host, socket);
  const url = `postgres://${config.user}:${config.password}@localhost/postgres?host=${socket}`;
  async function query(text, values) {
    const client = new config.Client().on('error', () => {});
    await client.connect();
    return (await client.query(text, values).finally(() => client.end())).rows;
  }
  const crash = (signal) => async () => {
    const before = postgresOf(folder);
    process.kill(before.pid, signal);
    await until(() => ![undefined, before.socket].includes(postgresOf(folder)?.socket));
    await until(() => query('select').then(Boolean, () => false));
    rmSync(socket);
    symlinkSync(postgresOf(folder).socket, socket);
  };
  return { url, query, crash };
}

async function site(rows) {
  const made = await installation({ store: 'redis', server: { keepCalls: false } });
  made.write('rows.jsonl', rows);
  return made;
}

test.skipIf(!hasRedis)(
  'kills, a freeze, lost stores, a poison row and a failing server change no result',
  { tags: ['slow'], timeout: 600_000 + ROWS * 100 },
  async () => {
    const calm = await site(releases(ROWS));
    const calmRun = calm.command('run', 'rows.jsonl', '--out', 'out');

    const { env, server, worker, command, start, csv } = await site(
      releases(ROWS).toSpliced(ROWS / 4, 0, hugeTable()),
    );
    const postgres = await fragilePostgres();
    Object.assign(env, { DATABASE_URL: postgres.url, NODE_OPTIONS: SMALL_HEAP });
    const answered = new Map();
    let [quickCalls, misbehave] = [0, undefined];
    server.behave = async ({ prompt, agent }, response) => {
      if (misbehave) return misbehave(response);
      // A probe is no question.
      if (agent === null) return undefined;
      const call = { from: Date.now() };
      await sleep(quickCalls-- > 0 ? QUICK_MS : CALL_MS);
      answered.set(prompt, [...(answered.get(prompt) ?? []), { ...call, to: Date.now() }]);
    };
    const workers = await Promise.all(ROLES.map((role) => worker(role)));
    await command('backfill', 'rows.jsonl', '--name', 'rough');

    const kill = (at) => async () => {
      workers[at].child.kill('SIGKILL');
      workers[at] = await worker(ROLES[at]);
    };
    const serving = (reply) => async () => {
      misbehave = reply;
      await sleep(2000);
      misbehave = undefined;
    };
    const faults = {
      'kill -9 of an agent and of the other stages': () =>
        Promise.all([kill(draw('victim') % 2)(), kill(2)()]),
      'a frozen agent': async () => {
        const { child } = workers[draw('frozen') % 2];
        child.kill('SIGSTOP');
        await sleep(20_000);
        child.kill('SIGCONT');
      },
      'a wiped Redis': async () => {
        const redis = new Redis(env.REDIS_URL);
        await redis.flushall().finally(() => redis.disconnect());
      },
      'a Postgres crash': postgres.crash('SIGQUIT'),
      'kill -9 of the embedded Postgres': postgres.crash('SIGKILL'),
      429: serving(() => failing(429)),
      500: serving(() => failing(500)),
      401: serving(() => failing(401)),
      'a broken body': serving((response) => {
        response
          .writeHead(200, { 'content-type': 'application/json', 'content-length': 999 })
          .write('{"choices":[', () => response.destroy());
        return {};
      }),
      silence: serving(() => new Promise(() => {})),
    };

    const log = [];
    for (const name of Object.keys(faults).sort((a, b) => draw(a) - draw(b))) {
      const before = server.callCount;
      await until(() => server.callCount > before + SLOTS);
      const from = Date.now();
      await faults[name]();
      const to = Date.now();
      const begun = (
        await postgres.query("select id from tribunal.tasks where urgent and state = 'ready'")
      ).map(({ id }) => id);
      quickCalls = begun.length;
      const open = "select from tribunal.tasks where id = any($1) and state = 'ready'";
      await until(async () => (await postgres.query(open, [begun])).length === 0, 300_000);
      log.push({ name, from, to, recoveredMs: Date.now() - to, repeated: 0 });
    }
    quickCalls = Number.POSITIVE_INFINITY;
    const { code, stderr } = await start([
      'backfill',
      'rows.jsonl',
      '--name',
      'rough',
      '--wait',
      '--out',
      'out',
    ]).done;
    expect(code, stderr).toBe(1);
    expect(csv('out', 'unscored.csv')).toMatchObject([
      { id: 'huge-table', state: 'failed', reason: expect.stringContaining('out of memory') },
    ]);

    expect((await calmRun).code).toBe(0);
    for (const file of ['judgments.csv', 'predictions.csv'])
      expect(csv('out', file)).toEqual(calm.csv('out', file));
    expect(await postgres.query('select count(*)::int from tribunal.answers')).toEqual([{ count: 3 * ROWS }]);
    for (const [first, ...again] of answered.values()) {
      if (again.length === 0) continue;
      const fault = log.findLast(
        ({ from, to }) =>
          first.from <= to + STORING_MS && from <= first.to + STORING_MS && from <= again[0].from,
      );
      expect(fault, 'a call was repeated with no fault near it').toBeDefined();
      fault.repeated += again.length;
    }
    if (process.env.FAULT_ROWS) console.table(log, ['name', 'recoveredMs', 'repeated']);
    // Each slot of the two workers has a job of three calls in hand, and half as many wait to be stored.
    for (const { name, repeated } of log) expect(repeated, name).toBeLessThanOrEqual(2 * SLOTS * 1.5 * 3);
  },
);
