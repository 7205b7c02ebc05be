import { join } from 'node:path';
import { InputError } from '../../core/errors.ts';
import { isWhole, type TimedKind } from '../../core/schedule.ts';
import { findPendingDelivery } from '../../db/live/deliveries.ts';
import { findRunOf, listOpenRounds, loadRound, type Round } from '../../db/live/rounds.ts';
import { countPriceTasks } from '../../db/runs/missing-returns.ts';
import { pause } from '../../workers/repeat.ts';
import { progressOf } from '../operations/runs/status.ts';
import type { Session } from '../runtime/connections.ts';
import type { SchedulerSettings } from '../runtime/settings/services.ts';
import { prepareModels } from '../worker/host-models.ts';
import { EVERY_ROLE, hasResidentWorker, startRoles } from '../worker/roles.ts';
import { agentsFor, serveRoles } from '../worker/serve-roles.ts';
import { openScheduler, type Scheduler } from './open-scheduler.ts';
import { runRoundNow } from './rounds.ts';
import { runLoops } from './scheduler.ts';
import { publishSignals } from './signals.ts';
import { deliverDue } from './webhook.ts';

const LOOK_EVERY_MS = 500;
/** Long enough for three tries. */
const WEBHOOK_WAIT_MS = 20_000;

/** `scored` is null when nothing new was filed. */
export type Signalled = { name: string; scored: number | null; file: string; webhookError: string | null };

export async function runUntilStopped(session: Session, settings: SchedulerSettings): Promise<void> {
  const scheduler = await openScheduler(session, settings);
  if (await mustHoldRoles(scheduler)) await serveRoles(session, EVERY_ROLE, settings);
  runLoops(scheduler);
  await session.lifetime.stopped;
}

/** Runs one round, and sees its signal out. Fails unless that is whole and written. */
export async function runOnce(
  session: Session,
  settings: SchedulerSettings,
  kind: TimedKind,
): Promise<Signalled> {
  const { pipeline, lifetime } = session;
  const scheduler = await openScheduler(session, settings);
  if (scheduler.timetable[kind].length === 0)
    throw new InputError(
      'a round before the open polls firm by firm; name the firms in place of --all-filers.',
    );
  const holdsRoles = await mustHoldRoles(scheduler);
  if (holdsRoles) {
    // Not as a resident worker, or a backfill would leave its work to a process that is about to end.
    const models = await prepareModels(session, settings, agentsFor(EVERY_ROLE, settings));
    const roles = await startRoles(pipeline, EVERY_ROLE, models, settings);
    lifetime.defer(() => roles.stop(settings.drain && settings.drain * 1000));
  }
  const { id } = await publishUntil(scheduler, () => runRoundNow(scheduler, kind));

  await publishUntil(scheduler, async () => {
    const { lookAt, signal } = await loadRound(pipeline.db, id);
    return lookAt === null || (signal !== null && lookAt.getTime() > Date.now());
  });
  await finishWork(scheduler, id, holdsRoles);
  await publishSignals(scheduler, true);
  const deadline = performance.now() + WEBHOOK_WAIT_MS;
  if (scheduler.webhook)
    await publishUntil(
      scheduler,
      async () => performance.now() > deadline || !(await findPendingDelivery(pipeline.db)),
    );
  return conclude(scheduler, await loadRound(pipeline.db, id));
}

/** The embedded record has no workers but those of a resident process. */
async function mustHoldRoles({ session, settings }: Scheduler): Promise<boolean> {
  const { db, log } = session.pipeline;
  if (await hasResidentWorker(db)) return false;
  if (settings.databaseUrl)
    log.warn('no worker is running, and nothing is scored until `tribunal worker` is');
  else log.info('no worker is running, so the scheduler does the scoring itself');
  return !settings.databaseUrl;
}

/** Waits while live work moves; with the roles here, also for FinBERT and prices, which nobody else would do. */
async function finishWork(scheduler: Scheduler, id: number, holdsRoles: boolean): Promise<void> {
  const { db } = scheduler.session.pipeline;
  let [before, movedAt] = ['', performance.now()];
  await publishUntil(scheduler, async () => {
    const queues = [];
    for (const round of [await loadRound(db, id), ...(await listOpenRounds(db, {}))]) {
      const run = await findRunOf(db, round);
      if (run?.state === 'active') queues.push(...(await progressOf(db, run)).queues);
    }
    const moving = queues.filter(
      ({ leadsToPrediction, waiting, healthyWorkers }) =>
        waiting > 0 && healthyWorkers > 0 && (holdsRoles || leadsToPrediction),
    );
    const prices = holdsRoles ? await countPriceTasks(db) : 0;
    const now = `${prices} ${moving.map(({ waiting }) => waiting).join()}`;
    if (now !== before) [before, movedAt] = [now, performance.now()];
    return (
      (moving.length === 0 && prices === 0) ||
      performance.now() - movedAt >= scheduler.settings.signalWait * 1000
    );
  });
}

/** Sends out what is due, again and again, until `look` gives something. */
async function publishUntil<T>(scheduler: Scheduler, look: () => Promise<T | false | undefined>): Promise<T> {
  const { session, webhook } = scheduler;
  for (; ; await pause(LOOK_EVERY_MS, session.lifetime.signal)) {
    session.lifetime.signal.throwIfAborted();
    await publishSignals(scheduler);
    if (webhook) await deliverDue(session, webhook);
    const found = await look();
    if (found) return found;
  }
}

async function conclude({ session, settings, webhook }: Scheduler, round: Round): Promise<Signalled> {
  const { name, signal, signalCause, signalled, written } = round;
  if (!written)
    throw new InputError(
      `the signal of ${name} cannot be written to ${settings.signals}; fix that and run again.`,
    );
  if (!isWhole(signal)) {
    const what = signal === 'feed_failed' ? `the feed failed in ${name}` : `${name} is incomplete`;
    throw new InputError(`${what}, and the next round makes it up: ${signalCause}`);
  }
  const pending = webhook && (await findPendingDelivery(session.pipeline.db));
  return {
    name,
    scored: signal === 'complete' ? signalled.length : null,
    file: join(settings.signals, `${name}.csv`),
    webhookError: pending ? (pending.error ?? 'no reply.') : null,
  };
}
