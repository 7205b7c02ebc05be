import { explain } from '../../core/errors.ts';
import { onAlarm, setAlarms } from '../../workers/queue/schedule.ts';
import { pause } from '../../workers/repeat.ts';
import type { Session } from '../runtime/connections.ts';
import type { SchedulerSettings } from '../runtime/settings/services.ts';
import { namesFirms } from '../runtime/settings/sources.ts';
import { openScheduler, type Scheduler } from './open-scheduler.ts';
import { poller } from './poll.ts';
import { runDueRounds } from './rounds.ts';
import { publishSignals } from './signals.ts';
import { deliverDue } from './webhook.ts';

const SWEEP_EVERY_MS = 15_000;
const WATCH_EVERY_MS = 3000;
const CALL_EVERY_MS = 1000;
const SIGNAL_EVERY_MS = { polling: 150, otherwise: 1000 };

export function isScheduled(settings: SchedulerSettings): boolean {
  return namesFirms(settings) || Boolean(settings.watchFolder);
}

/** Checks the settings, and returns once the scheduler runs. It stops with the session. */
export async function startScheduler(session: Session, settings: SchedulerSettings): Promise<void> {
  runLoops(await openScheduler(session, settings));
}

export function runLoops(scheduler: Scheduler): void {
  const { session, settings } = scheduler;
  const { broker, log } = session.pipeline;
  const { webhook, timetable } = scheduler;

  // BullMQ keeps the time. The sweep between its alarms retries, catches up, and outlives a lost queue.
  const rounds = loop(scheduler, 'rounds', settings.watchFolder ? WATCH_EVERY_MS : SWEEP_EVERY_MS, () =>
    runDueRounds(scheduler),
  );
  const calls =
    webhook && loop(scheduler, 'webhook calls', CALL_EVERY_MS, () => deliverDue(session, webhook));
  const signalEveryMs = SIGNAL_EVERY_MS[settings.poll ? 'polling' : 'otherwise'];
  const loops = [
    rounds,
    settings.poll ? loop(scheduler, 'polls', settings.poll * 1000, poller(scheduler, settings.poll)) : null,
    loop(scheduler, 'signals', signalEveryMs, () => publishSignals(scheduler).then(calls?.wake)),
    calls,
  ];
  // Never waited for: a command to a Redis that has just gone waits until it is back.
  loop(scheduler, 'alarms', SWEEP_EVERY_MS, () => setAlarms(broker, timetable));
  const stopListening = onAlarm(broker, rounds.wake);
  session.lifetime.defer(async () => {
    scheduler.stop();
    await Promise.all([stopListening(), ...loops.map((each) => each?.ended)]);
  });
  log.info({ ...timetable, poll: settings.poll, signals: settings.signals }, 'scheduler ready');
}

/** Repeats `work` until the session ends. Each loop has its own pace, so a slow EDGAR holds up no signal. */
function loop(
  { session }: Scheduler,
  name: string,
  everyMs: number,
  work: () => Promise<void>,
): { wake(): void; ended: Promise<void> } {
  const { signal } = session.lifetime;
  let alarm = new AbortController();
  const wake = (): void => alarm.abort();
  signal.addEventListener('abort', wake);
  async function run(): Promise<void> {
    for (let told = ''; !signal.aborted; await pause(everyMs, alarm.signal)) {
      alarm = new AbortController();
      const cause = await work().then(() => '', explain);
      if (cause && cause !== told && !signal.aborted)
        session.pipeline.log.warn({ cause }, `${name} must wait`);
      told = cause;
    }
  }
  return { wake, ended: run() };
}
