import prettyMs from 'pretty-ms';
import { rootCauseOf } from '../../core/errors.ts';
import type { Database } from '../../db/database.ts';
import { loadProgress, type QueueProgress, type RunProgress } from '../../db/run-progress.ts';
import type { Run } from '../../db/runs.ts';
import { pause } from '../../workers/queue/repeat.ts';
import type { Progress } from '../runtime/progress.ts';

const LOOK_EVERY_MS = 250;
const RATE_KNOWN_AFTER_MS = 30_000;
const LONG_RUN_MS = 3_600_000;

export interface Following {
  db: Database;
  progress: Progress;
  signal: AbortSignal;
  blockedAfterSeconds: number;
  embedded: boolean;
}

/** Shows the run's progress until no task is left to do. Gives the reason if it is incomplete, else null. */
export async function followRun(run: Run, following: Following): Promise<string | null> {
  const { db, progress, signal } = following;
  const adviseIfSlow = slowRunAdvice(progress);
  let movedAt = Date.now();
  let finishedBefore = -1;
  for (let round = 0; ; round++) {
    signal.throwIfAborted();
    const started = performance.now();
    let cause: string;
    try {
      const now = await loadProgress(db, run);
      const waiting = now.queues.filter((queue) => queue.waiting > 0);
      if (round > 0 || waiting.length > 0) show(now, run, progress);
      if (waiting.length === 0) return failures(now.queues);
      if (following.embedded) adviseIfSlow(now);
      const finished = now.read + now.scored + now.toned - sum(waiting, 'waiting');
      // One call to a large model may take longer than the limit, and is not a block.
      const working = waiting.some((queue) => queue.running > 0 && queue.healthyWorkers > 0);
      if (finished !== finishedBefore || working) movedAt = Date.now();
      finishedBefore = finished;
      cause = blockage(waiting);
    } catch (error) {
      cause = `the database does not answer (${rootCauseOf(error)}).`;
    }
    const stillMs = Date.now() - movedAt;
    if (stillMs >= following.blockedAfterSeconds * 1000) {
      return `nothing moved for ${prettyMs(following.blockedAfterSeconds * 1000, { verbose: true })}: ${cause}`;
    }
    // On a large run the count itself costs time that the workers need.
    await pause(Math.max(LOOK_EVERY_MS, Math.min((performance.now() - started) * 10, 5000)), signal);
  }
}

function show({ members, read, empty, scored, toned }: RunProgress, run: Run, progress: Progress): void {
  progress.update({ label: 'cleaned', done: read, total: members });
  progress.update({ label: 'scored', done: scored, total: members - empty });
  if (run.finbert) progress.update({ label: 'tone', done: toned, total: members - empty });
}

function sum(queues: QueueProgress[], count: 'waiting' | 'failed'): number {
  return queues.reduce((total, queue) => total + queue[count], 0);
}

function failures(queues: QueueProgress[]): string | null {
  const failed = sum(queues, 'failed');
  const first = queues.find((queue) => queue.failed > 0);
  if (!first) return null;
  return `${failed === 1 ? '1 task' : `${failed} tasks`} failed, such as in ${first.stage}: ${first.failure}`;
}

function blockage(waiting: QueueProgress[]): string {
  const held = waiting.find((queue) => queue.outage !== null);
  if (held) return `${held.stage} waits on ${held.outage}`;
  const unserved = waiting.filter((queue) => queue.healthyWorkers === 0).map((queue) => queue.stage);
  if (unserved.length > 0) return `no worker with this run's models serves ${unserved.join(', ')}.`;
  return 'the queues do not answer.';
}

function slowRunAdvice(progress: Progress): (now: RunProgress) => void {
  let first: { at: number; scored: number } | undefined;
  let given = false;
  return ({ members, empty, scored }) => {
    first ??= { at: Date.now(), scored };
    const elapsed = Date.now() - first.at;
    // Counting the disclosure in hand as done, so the estimate errs low.
    const left = (elapsed / (scored - first.scored + 1)) * (members - empty - scored);
    if (given || elapsed < RATE_KNOWN_AFTER_MS || left < LONG_RUN_MS) return;
    given = true;
    progress.say(
      `At this rate the embedded model needs about ${prettyMs(left, { unitCount: 1, verbose: true })} more. ` +
        'A model server is much faster: pass its address with --llm-url. Ctrl-C keeps what is done.',
    );
  };
}
