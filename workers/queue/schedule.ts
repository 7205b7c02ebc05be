import { NEW_YORK } from '../../core/market/time.ts';
import { TIMED_KINDS, type Timetable } from '../../core/schedule.ts';
import type { Broker } from './broker.ts';

export const SCHEDULE_QUEUE = 'schedule';

// A job only wakes a scheduler, and names no task: the record says whether a round is due.
const ALARM = { data: { tasks: [] }, opts: { removeOnComplete: true, removeOnFail: true } };

/** Makes the queue's job schedulers those of the timetable. It also brings them back after Redis is wiped. */
export async function setAlarms(broker: Broker, timetable: Timetable): Promise<void> {
  if (!broker.isUp) return;
  const queue = broker.queue(SCHEDULE_QUEUE);
  const stale = new Set((await queue.getJobSchedulers()).map(({ key }) => key));
  for (const kind of TIMED_KINDS) {
    for (const time of timetable[kind]) {
      const [hour, minute] = time.split(':');
      const id = `${kind}-${hour}${minute}`;
      if (stale.delete(id)) continue;
      const pattern = `${Number(minute)} ${Number(hour)} * * *`;
      await queue.upsertJobScheduler(id, { pattern, tz: NEW_YORK }, { name: kind, ...ALARM });
    }
  }
  for (const id of stale) await queue.removeJobScheduler(id);
}

/** Gives the function that stops listening. */
export function onAlarm(broker: Broker, wake: () => void): () => Promise<void> {
  const worker = broker.consume(SCHEDULE_QUEUE, 1, async () => wake());
  // BullMQ's polite close waits for a Redis that is down.
  return () => worker.close(!broker.isUp);
}
