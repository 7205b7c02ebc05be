import { setMaxListeners } from 'node:events';
import { sql } from 'drizzle-orm';
import { pino } from 'pino';
import { expect, onTestFinished, test } from 'vitest';
import { InputError, OutageError, Postponed } from '../../../core/errors.ts';
import { inTransaction, openDatabase } from '../../../db/database.ts';
import { migrateDatabase } from '../../../db/migrate.ts';
import {
  claimTasks,
  dueInQueue,
  handBack,
  openTasks,
  renewClaims,
  startRule,
} from '../../../db/queue/tasks.ts';
import { Broker, postgresBackend } from '../../../workers/queue/broker.ts';
import { QueueConsumer } from '../../../workers/queue/consumer.ts';
import { Runner } from '../../../workers/queue/runner.ts';
import { SharedLock } from '../../../workers/shared-lock.ts';
import { until } from '../../support/installation.ts';
import { freshDatabase } from '../../support/stores.ts';

const [ONE, OTHER] = [crypto.randomUUID(), crypto.randomUUID()];
const rule = startRule(sql`true`);

/** A record with one run, whose tasks are of a stage that the queue has never heard of. */
async function queueOf(tasks) {
  const { url, query } = await freshDatabase();
  const db = openDatabase({ connectionString: url });
  await migrateDatabase(db, 'db/migrations');
  const log = pino({ level: 'silent' });
  const broker = new Broker(await postgresBackend({ connectionString: url }), log);
  onTestFinished(() => broker.close().then(() => db.$client.end()));
  await query(`insert into tribunal.setups values ('s', '{}');
    insert into tribunal.runs (name, kind, key, setup, target) values ('r', 'backfill', 'k', 's', 'reaction')`);
  const task = { run: 1, stage: 'echo', spec: 's', setup: 's', queue: 'echo', cohort: null, urgent: false };
  const ids = await openTasks(
    db,
    tasks.map((own, subject) => ({ ...task, subject, ...own })),
  );
  const { signal } = new AbortController();
  setMaxListeners(0, signal);
  return {
    db,
    ids,
    query,
    context: { db, broker, log, stopping: signal, dropping: signal },
    claim: (worker, queues = ['echo']) => claimTasks(db, { ids, queues, rule, worker }),
    lapse: () => query('update tribunal.tasks set not_before = now()'),
    rows: () => query('select subject::int, state, tries, claimed_by, error from tribunal.tasks order by id'),
  };
}

test('of two workers that claim at once, each task goes to one', async () => {
  const { claim, ids } = await queueOf(Array(200).fill({}));
  const won = await Promise.all([claim(ONE), claim(OTHER)]);
  expect(
    won
      .flat()
      .map(({ id }) => id)
      .sort(),
  ).toEqual(ids.toSorted());
  expect(await claim(ONE)).toEqual([]);
});

test('a claim takes the rest of its cohort, in the queues that the worker serves', async () => {
  const mates = ['a', 'b', 'c'].map((queue) => ({ subject: 0, stage: queue, queue, cohort: 'x' }));
  const { db, ids } = await queueOf([...mates, { queue: 'b', cohort: 'x' }]);
  const won = await claimTasks(db, { ids: [ids[0]], queues: ['a', 'b'], rule, worker: ONE });
  expect(won.map(({ id, job }) => [id, job])).toEqual([
    [ids[0], ids[0]],
    [ids[1], ids[0]],
  ]);
});

test('a task that was begun without the first of its cohort does not wait for it again', async () => {
  const { db, ids, claim, query } = await queueOf(
    ['a', 'b'].map((queue) => ({ subject: 0, stage: queue, queue, cohort: 'x' })),
  );
  await query(`insert into tribunal.workers (id, queue, stage, host, resident, rate, alive_until)
    values ('${ONE}', 'a', 'a', 'h:1', true, 0, now() + interval '1 hour')`);
  const due = (urgent) => dueInQueue(db, { queue: 'b', rule, urgent, limit: 10 });
  expect(await due(false)).toEqual([]);
  await claim(ONE, ['b']);
  await handBack(db, ONE, ids[1], { state: 'ready', tries: 0, waitSeconds: 0, error: null });
  expect(await due(true)).toMatchObject([{ id: ids[1] }]);
});

test('a lapsed claim goes to another worker, and the first can then neither renew it nor hand it back', async () => {
  const { db, ids, claim, lapse, rows } = await queueOf([{}]);
  await claim(ONE);
  await lapse();
  expect(await renewClaims(db, ONE, ids)).toEqual([]);
  expect(await claim(OTHER)).toEqual([]);
  await lapse();
  await until(async () => (await claim(OTHER))[0]?.lapses === 1);
  expect(await renewClaims(db, ONE, ids)).toEqual(ids);
  await handBack(db, ONE, ids[0], { state: 'failed', tries: 5, waitSeconds: 0, error: 'late' });
  expect(await rows()).toMatchObject([{ state: 'ready', claimed_by: OTHER }]);
});

test('a sweep enqueues each due task once, and none that is claimed, failed or paused', async () => {
  const { db, context, ids, query } = await queueOf([{}, {}, {}, {}]);
  await claimTasks(db, { ids: [ids[2]], queues: ['echo'], rule, worker: ONE });
  await query(`update tribunal.tasks set state = 'failed' where id = ${ids[3]}`);
  const consumer = new QueueConsumer(context, 'echo', rule);
  const swept = async () => {
    await consumer.sweep();
    return (await context.broker.queue('echo').getWaiting()).flatMap(({ data }) => data.tasks).sort();
  };
  await query("update tribunal.runs set state = 'paused'");
  expect(await swept()).toEqual([]);
  await query("update tribunal.runs set state = 'active'");
  expect([await swept(), await swept()]).toEqual(Array(2).fill(ids.slice(0, 2)));
});

test("the class of a handler's error decides what becomes of its task", async () => {
  const errors = [null, new InputError('bad input'), new Postponed(7200), new Error('a fault')];
  const { db, context, query, rows } = await queueOf([...errors.map(() => ({})), { queue: 'down' }]);
  const stored = [];
  const stage = {
    tasks: { mayStart: sql`true` },
    load: async (_, tasks) => tasks.map(({ subject }) => ({ subject })),
    store: async (_, done) => void stored.push(...done.map(({ result }) => result)),
  };
  const services = [
    {
      queue: 'echo',
      handle: async ({ subject }) => (errors[subject] ? Promise.reject(errors[subject]) : 'done'),
    },
    { queue: 'down', handle: () => Promise.reject(new OutageError('no server', { retryAfterMs: 60_000 })) },
  ].map((service) => ({ ...service, name: 'echo', concurrency: 4 }));
  const commit = (_, change) => inTransaction(db, change);
  const runner = new Runner({ ...context, turns: new SharedLock(), commit }, stage, services);
  await runner.start();
  await until(async () => (await rows()).filter(({ error }) => error).length === 3);
  await runner.stop();
  expect(stored).toEqual(['done']);
  expect(await rows()).toMatchObject([
    { subject: 1, state: 'failed', tries: 1, error: 'bad input' },
    { subject: 2, state: 'ready', tries: 0, error: null },
    { subject: 3, state: 'ready', tries: expect.toSatisfy((tries) => tries > 0), error: 'a fault' },
    { subject: 4, state: 'ready', tries: 0, error: 'no server' },
  ]);
  expect(await query("select subject::int from tribunal.tasks where not_before > now() + '1 hour'")).toEqual([
    { subject: 2 },
  ]);
});

test('an outage is over once the service answers, even if only to refuse the last task', async () => {
  const { context, rows } = await queueOf([{}]);
  const errors = [new OutageError('no server'), new InputError('too long')];
  const stage = { tasks: { mayStart: sql`true` }, load: async (_, tasks) => tasks };
  const service = {
    name: 'echo',
    queue: 'echo',
    concurrency: 1,
    handle: () => Promise.reject(errors.shift()),
  };
  const runner = new Runner({ ...context, turns: new SharedLock() }, stage, [service]);
  await runner.start();
  await until(async () => (await rows())[0].state === 'failed');
  expect(runner.served[0].consumer.holdup).toBeNull();
  await runner.stop();
});
