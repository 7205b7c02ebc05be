import { Router } from 'express';
import { collectDefaultMetrics, Gauge, Registry } from 'prom-client';
import type { Queries } from '../../db/database.ts';
import { loadPollState } from '../../db/live/polls.ts';
import { findLastGoodRounds } from '../../db/live/rounds.ts';
import { countTasks, type LiveWorker, listLiveWorkers } from '../../db/queue/workers.ts';
import { findPromoted } from '../../db/results/aggregators.ts';
import { listTotals } from '../../db/spending/ledger.ts';
import type { Pipeline } from '../../workers/queue/runner.ts';
import { listHoldups } from '../operations/runs/holdups.ts';
import { spendingToday } from '../operations/runs/spending.ts';
import type { Session } from '../runtime/connections.ts';

const DATABASE_PATIENCE_MS = 2000;

type NewGauge = (name: string, help: string, ...labelNames: string[]) => Gauge;

/** These two need no token. A cause may name a server, so it is told only where nothing else needs one either. */
export function healthChecks(
  { pipeline, lifetime }: Session,
  isStarted: () => boolean,
  tellsCauses: boolean,
): Router {
  const { db, broker } = pipeline;
  const probe = { text: 'select 1', query_timeout: DATABASE_PATIENCE_MS };
  return Router()
    .get('/health', (_request, response) => void response.json({ alive: true }))
    .get('/ready', async (_request, response) => {
      const checks = {
        database: await db.$client.query(probe).then(Boolean, () => false),
        queues: broker.isUp,
        started: isStarted() && !lifetime.signal.aborted,
      };
      const ready = Object.values(checks).every(Boolean);
      const found = checks.database ? await listHoldups(pipeline).catch(() => []) : [];
      const holdups = found.map(({ kind, cause }) => ({ kind, ...(tellsCauses && { cause }) }));
      response.status(ready ? 200 : 503).json({ ready, ...checks, holdups });
    });
}

/** The figures come from the record, so one server reports for every host. */
export function metrics(pipeline: Pipeline): Router {
  const own = new Registry();
  collectDefaultMetrics({ register: own });
  return Router().get('/metrics', async (_request, response) => {
    const all = Registry.merge([await measureRecord(pipeline), own]);
    response.type(all.contentType).send(await all.metrics());
  });
}

export async function measureRecord(pipeline: Pipeline): Promise<Registry> {
  const { db, broker } = pipeline;
  const registry = new Registry();
  const gauge: NewGauge = (name, help, ...labelNames) =>
    new Gauge({ name: `tribunal_${name}`, help, labelNames, registers: [registry] });
  const [counts, workers, promoted, holdups, goodRounds, polls] = await Promise.all([
    countTasks(db),
    listLiveWorkers(db, { orStarting: true }),
    findPromoted(db),
    listHoldups(pipeline),
    findLastGoodRounds(db),
    loadPollState(db),
  ]);
  const queues = new Set([...counts, ...workers].map(({ queue }) => queue));

  // Every known queue gets a value, since an alert cannot fire on a series that is missing.
  const tasks = gauge('tasks', 'Unfinished tasks, of paused and cancelled runs too.', 'queue', 'state');
  for (const queue of queues) for (const state of ['ready', 'failed']) tasks.set({ queue, state }, 0);
  for (const { count, ...labels } of counts) tasks.set(labels, count);

  const sumByQueue = (name: string, help: string, share: (worker: LiveWorker) => number): void => {
    const sums = gauge(name, help, 'queue');
    for (const queue of queues) sums.set({ queue }, 0);
    for (const worker of workers) sums.inc({ queue: worker.queue }, share(worker));
  };
  sumByQueue('workers', 'Live workers.', () => 1);
  sumByQueue('workers_in_outage', 'Live workers that wait for a service.', ({ outage }) =>
    Number(outage !== null),
  );
  sumByQueue('tasks_per_second', 'Tasks finished, over the last minute.', ({ rate }) => rate);

  const held = gauge('holdup', '1 for each thing that holds work up now.', 'kind', 'cause');
  for (const holdup of holdups) held.set({ ...holdup }, 1);
  gauge('queues_up', '0 while Redis cannot be reached, or takes no job.').set(Number(broker.isUp));
  gauge('aggregator_version', 'The aggregator in service; 0 is the confidence vote.').set(promoted?.id ?? 0);

  // What has never succeeded counts from 1970, so that its alert fires too.
  const secondsOf = (time: Date | null): number => (time?.getTime() ?? 0) / 1000;
  const good = gauge(
    'last_good_round_timestamp_seconds',
    'When the last whole, written round began.',
    'kind',
  );
  for (const { kind, startedAt } of goodRounds) good.set({ kind }, secondsOf(startedAt));
  if (polls) {
    const ageOf = (time: Date | null): number => Date.now() / 1000 - secondsOf(time);
    gauge('feed_age_seconds', "Since EDGAR's latest filings were last read whole.").set(ageOf(polls.readAt));
    gauge('feed_newest_filing_age_seconds', 'Since the newest of them was accepted.').set(
      ageOf(polls.newestAt),
    );
  }
  await measureSpending(db, gauge);
  return registry;
}

async function measureSpending(db: Queries, gauge: NewGauge): Promise<void> {
  const [totals, today] = await Promise.all([listTotals(db), spendingToday(db)]);
  const calls = gauge('model_calls', 'Calls that a server may bill, for all time.', 'run', 'model');
  const tokens = gauge('tokens', 'Their tokens.', 'run', 'model', 'kind');
  const dollars = gauge('spent_dollars', 'Their cost, where the model has prices.', 'run', 'model');
  for (const { run, model, ...spent } of totals) {
    calls.set({ run, model }, spent.calls);
    tokens.set({ run, model, kind: 'prompt' }, spent.prompt_tokens);
    tokens.set({ run, model, kind: 'reply' }, spent.reply_tokens);
    if (spent.dollars !== null) dollars.set({ run, model }, spent.dollars);
  }
  gauge('spent_today_dollars', 'The cost of all calls since midnight in New York.').set(today.dollars ?? 0);
  gauge('reserved_today_dollars', "The most that today's unfinished calls can add.").set(
    today.reserved_dollars,
  );
  gauge('daily_limit_dollars', '+Inf where there is none.').set(today.limit ?? Number.POSITIVE_INFINITY);
}
