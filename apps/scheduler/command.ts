import { join } from 'node:path';
import { InputError } from '../../core/errors.ts';
import { AGENTS } from '../../core/judgment/judgment.ts';
import { counted } from '../../core/report/numbers.ts';
import { isWhole, type TimedKind } from '../../core/schedule.ts';
import { leadsToPrediction, STAGES } from '../../core/stage.ts';
import { findPendingDelivery } from '../../db/live/deliveries.ts';
import { findRunOf, listOpenRounds, loadRound, type Round } from '../../db/live/rounds.ts';
import { listLiveWorkers } from '../../db/queue/workers.ts';
import { countPriceTasks } from '../../db/runs/late-prices.ts';
import { loadProgress } from '../../db/runs/run-progress.ts';
import { pause } from '../../workers/repeat.ts';
import { printLine } from '../cli/output.ts';
import type { SchedulerFlags } from '../cli/scheduler.ts';
import type { Session } from '../runtime/connections.ts';
import { prepareModels } from '../worker/host-models.ts';
import { startRoles } from '../worker/roles.ts';
import { serveRoles } from '../worker/serve-roles.ts';
import { type Desk, openDesk } from './desk.ts';
import { runRoundNow } from './rounds.ts';
import { runLoops } from './scheduler.ts';
import { publishSignals } from './signals.ts';
import { deliverDue } from './webhook.ts';

const LOOK_EVERY_MS = 500;
/** Long enough for three tries. */
const WEBHOOK_WAIT_MS = 20_000;

export async function runUntilStopped(session: Session, flags: SchedulerFlags): Promise<void> {
  const desk = await openDesk(session, flags);
  if (await mustHoldRoles(desk)) await serveRoles(session, STAGES, flags);
  runLoops(desk);
  await session.lifetime.stopped;
}

/** Runs one round, and sees its signal out. Fails unless that is whole, written and delivered. */
export async function runOnce(session: Session, flags: SchedulerFlags, kind: TimedKind): Promise<void> {
  const { pipeline, lifetime } = session;
  const desk = await openDesk(session, flags);
  if (desk.timetable[kind].length === 0)
    throw new InputError(
      'a round before the open polls firm by firm; name the firms in place of --all-filers.',
    );
  const holdsRoles = await mustHoldRoles(desk);
  if (holdsRoles) {
    // Not as a resident worker, or a backfill would leave its work to a process that is about to end.
    const roles = await startRoles(pipeline, STAGES, await prepareModels(session, flags, AGENTS), flags);
    lifetime.defer(() => roles.stop(flags.drain && flags.drain * 1000));
  }
  let begun: Round | undefined;
  await waitFor(desk, Number.POSITIVE_INFINITY, async () => {
    begun = await runRoundNow(desk, kind);
    return begun !== undefined;
  });
  const { id } = begun as Round;

  await waitFor(desk, Number.POSITIVE_INFINITY, async () => {
    await publish(desk, false);
    const { lookAt, signal } = await loadRound(pipeline.db, id);
    return lookAt === null || (signal !== null && lookAt.getTime() > Date.now());
  });
  await finishWork(desk, id, holdsRoles);
  await publish(desk, true);
  await waitFor(desk, WEBHOOK_WAIT_MS, async () => {
    await publish(desk, false);
    return !desk.webhook || !(await findPendingDelivery(pipeline.db));
  });
  await conclude(desk, await loadRound(pipeline.db, id));
}

/** The embedded record has no workers but those of a resident process. */
async function mustHoldRoles({ session, flags }: Desk): Promise<boolean> {
  const { db, log } = session.pipeline;
  if ((await listLiveWorkers(db)).some(({ resident }) => resident)) return false;
  if (flags.databaseUrl) log.warn('no worker is running, and nothing is scored until `tribunal worker` is');
  else log.info('no worker is running, so the scheduler does the scoring itself');
  return !flags.databaseUrl;
}

/** Waits while live work moves; with the roles here, also for FinBERT and prices, which nobody else would do. */
async function finishWork(desk: Desk, id: number, holdsRoles: boolean): Promise<void> {
  const { db } = desk.session.pipeline;
  let [before, movedAt] = ['', performance.now()];
  await waitFor(desk, Number.POSITIVE_INFINITY, async () => {
    await publish(desk, false);
    const queues = [];
    for (const round of [await loadRound(db, id), ...(await listOpenRounds(db, {}))]) {
      const run = await findRunOf(db, round);
      if (run?.state === 'active') queues.push(...(await loadProgress(db, run)).queues);
    }
    const moving = queues.filter(
      ({ stage, waiting, healthyWorkers }) =>
        waiting > 0 && healthyWorkers > 0 && (holdsRoles || leadsToPrediction(stage)),
    );
    const prices = holdsRoles ? await countPriceTasks(db) : 0;
    const now = `${prices} ${moving.map(({ waiting }) => waiting).join()}`;
    if (now !== before) [before, movedAt] = [now, performance.now()];
    return (
      (moving.length === 0 && prices === 0) || performance.now() - movedAt >= desk.flags.signalWait * 1000
    );
  });
}

async function publish(desk: Desk, all: boolean): Promise<void> {
  await publishSignals(desk, all);
  if (desk.webhook) await deliverDue(desk.session, desk.webhook);
}

async function waitFor({ session }: Desk, atMostMs: number, isDone: () => Promise<boolean>): Promise<void> {
  const { signal } = session.lifetime;
  for (const end = performance.now() + atMostMs; !(await isDone()) && performance.now() < end; ) {
    await pause(LOOK_EVERY_MS, signal);
    signal.throwIfAborted();
  }
}

async function conclude({ session, flags, webhook }: Desk, round: Round): Promise<void> {
  const { name, signal, signalCause, signalled, written } = round;
  if (!written)
    throw new InputError(
      `the signal of ${name} cannot be written to ${flags.signals}; fix that and run again.`,
    );
  if (!isWhole(signal)) {
    const what = signal === 'feed_failed' ? `the feed failed in ${name}` : `${name} is incomplete`;
    throw new InputError(`${what}, and the next round makes it up: ${signalCause}`);
  }
  const news =
    signal === 'complete' ? `${counted(signalled.length, 'disclosure')} scored` : 'nothing new was filed';
  await printLine(`${name}: ${news}. The signal is ${join(flags.signals, `${name}.csv`)}.`);
  const pending = webhook && (await findPendingDelivery(session.pipeline.db));
  if (pending)
    throw new InputError(
      `the webhook failed, and the next round calls it again: ${pending.error ?? 'no reply.'}`,
    );
}
