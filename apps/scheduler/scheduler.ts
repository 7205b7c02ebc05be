import { explain } from '../../core/errors.ts';
import { onAlarm, setAlarms } from '../../workers/queue/schedule.ts';
import { pause } from '../../workers/repeat.ts';
import { namesFirms } from '../cli/filing-flags.ts';
import type { SchedulerFlags } from '../cli/scheduler.ts';
import type { Session } from '../runtime/connections.ts';
import { type Desk, openDesk } from './desk.ts';
import { runDueRounds } from './rounds.ts';
import { publishSignals } from './signals.ts';
import { deliverDue } from './webhook.ts';

const SWEEP_EVERY_MS = 15_000;
const WATCH_EVERY_MS = 3000;
const SIGNAL_EVERY_MS = 1000;

export function isScheduled(flags: SchedulerFlags): boolean {
  return namesFirms(flags) || Boolean(flags.watchFolder);
}

/** Checks the settings, and returns once the scheduler runs. It stops with the session. */
export async function startScheduler(session: Session, flags: SchedulerFlags): Promise<void> {
  runLoops(await openDesk(session, flags));
}

export function runLoops(desk: Desk): void {
  const { session, flags } = desk;
  const { broker, log } = session.pipeline;
  const { webhook, timetable } = desk;

  // BullMQ keeps the time. The sweep between its alarms retries, catches up, and outlives a lost queue.
  const rounds = loop(desk, 'rounds', flags.watchFolder ? WATCH_EVERY_MS : SWEEP_EVERY_MS, () =>
    runDueRounds(desk),
  );
  const loops = [
    rounds,
    loop(desk, 'signals', SIGNAL_EVERY_MS, () => publishSignals(desk)),
    webhook && loop(desk, 'webhook calls', SIGNAL_EVERY_MS, () => deliverDue(desk.session, webhook)),
  ];
  // Never waited for: a command to a Redis that has just gone waits until it is back.
  loop(desk, 'alarms', SWEEP_EVERY_MS, () => setAlarms(broker, timetable));
  const stopListening = onAlarm(broker, rounds.wake);
  session.lifetime.defer(async () => {
    desk.stop();
    await Promise.all([stopListening(), ...loops.map((each) => each?.ended)]);
  });
  log.info({ ...timetable, signals: flags.signals }, 'scheduler ready');
}

/** Repeats `work` until the session ends. Each loop has its own pace, so a slow EDGAR holds up no signal. */
function loop(
  { session }: Desk,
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
