import prettyMs from 'pretty-ms';
import { rootCauseOf } from '../../../core/errors.ts';
import { isAtDailyLimit } from '../../../core/spending.ts';
import type { QueueProgress, RunProgress } from '../../../db/runs/run-progress.ts';
import type { Run } from '../../../db/runs/runs.ts';
import { pause } from '../../../workers/repeat.ts';
import { agentOf } from '../../../workers/stages/agent/inputs.ts';
import type { Session } from '../../runtime/connections.ts';
import type { Progress } from '../../runtime/progress.ts';
import { blockage, describeBatches } from './holdups.ts';
import { progressOf, rowsBefore } from './status.ts';

const BLOCKED_AFTER_SECONDS = 300;
const LOOK_EVERY_MS = 100;
const LOOK_AT_BATCHES_MS = 1000;
const AFTER_CTRL_C = 'The provider goes on after Ctrl-C, and the same command collects its replies.';
const TELL_STILLNESS_AFTER_MS = 20_000;
const RATE_KNOWN_AFTER_MS = 30_000;
const LONG_RUN_MS = 3_600_000;

/** Shows the run's progress until no task is left to do, or it is cancelled. Gives the reason if it is blocked. */
export async function followRun(
  { pipeline, progress, lifetime: { signal } }: Session,
  run: Run,
  { blockedAfter, llmTimeout }: { blockedAfter?: number; llmTimeout: number },
  embedded: boolean,
): Promise<string | null> {
  const adviseIfSlow = slowRunAdvice(progress);
  const { agents } = await pipeline.specs.setup(pipeline.db, run.setup);
  const began = performance.now();
  let movedAt = Date.now();
  let before = '';
  let told = '';
  let isWithProvider = false;
  for (let round = 0; ; round++) {
    signal.throwIfAborted();
    const started = performance.now();
    let cause: string;
    let paused = false;
    let blockedAfterSeconds = blockedAfter ?? BLOCKED_AFTER_SECONDS;
    try {
      const now = await progressOf(pipeline.db, run);
      const waiting = now.queues.filter((queue) => queue.waiting > 0);
      if (round > 0 || waiting.length > 0) show(now, run, progress);
      const { batches, tasks } = now.withProvider;
      // A cancelled batch is seen to its end, so that what it had answered is stored.
      const isCollecting = batches > 0 && waiting.some(({ healthyWorkers }) => healthyWorkers > 0);
      if (waiting.length === 0 || (now.state === 'cancelled' && !isCollecting)) return null;
      if (batches > 0 && !isWithProvider)
        progress.say(`${describeBatches(now.withProvider)} ${AFTER_CTRL_C}`);
      isWithProvider ||= batches > 0;
      if (embedded) adviseIfSlow(now);
      const counts = waiting.map((queue) => `${queue.queue} ${queue.waiting}`).join();
      const running = waiting.filter((queue) => queue.running > 0);
      if (now.halted && running.length === 0) return `the spending was stopped, because ${now.halted}`;
      // Work in hand is progress, however long it takes, unless it only waits for one reply of a server.
      const awaitsReply = ({ stage }: QueueProgress): boolean =>
        !embedded && stage.startsWith('agent:') && !agents[agentOf({ stage })]?.reads;
      const working = running.some((queue) => queue.healthyWorkers > 0 && !awaitsReply(queue));
      const awaitsBatch = tasks > 0 && waiting.every(({ healthyWorkers }) => healthyWorkers > 0);
      if (counts !== before || working || awaitsBatch) movedAt = Date.now();
      if (blockedAfter === undefined && running.some(awaitsReply))
        blockedAfterSeconds = Math.max(blockedAfterSeconds, llmTimeout);
      before = counts;
      const isHeldToday = waiting.some(({ outage }) => isAtDailyLimit(outage));
      paused = now.state === 'paused' || isHeldToday;
      cause =
        now.state === 'paused'
          ? `it is paused; go on with \`tribunal resume ${run.name}\`.`
          : blockage(waiting);
    } catch (error) {
      cause = `the database does not answer (${rootCauseOf(error)}).`;
    }
    const stillMs = Date.now() - movedAt;
    if (!paused && stillMs >= blockedAfterSeconds * 1000) {
      return `nothing moved for ${prettyMs(blockedAfterSeconds * 1000, { verbose: true })}: ${cause}`;
    }
    if (stillMs >= TELL_STILLNESS_AFTER_MS && cause !== told) {
      progress.say(`Waiting: ${cause}`);
      told = cause;
    }
    if (paused && stillMs >= TELL_STILLNESS_AFTER_MS) movedAt = Date.now();
    // On a large run the count itself costs time that the workers need. A short run must not outwait its work.
    const restMs = Math.min((performance.now() - started) * 20, (performance.now() - began) / 5, 5000);
    await pause(Math.max(isWithProvider ? LOOK_AT_BATCHES_MS : LOOK_EVERY_MS, restMs), signal);
  }
}

function show(now: RunProgress, run: Run, progress: Progress): void {
  const total = now.found - now.excluded;
  const update = (label: string, left: number): void => progress.update({ label, done: total - left, total });
  if (run.filingRules) update('downloaded', rowsBefore('ingest', now));
  update('cleaned', rowsBefore('preprocess', now));
  update('scored', now.unscored);
  if (run.finbert) update('tone', rowsBefore('finbert', now));
}

function slowRunAdvice(progress: Progress): (now: RunProgress) => void {
  let first: { at: number; unscored: number } | undefined;
  let given = false;
  return ({ unscored }) => {
    first ??= { at: Date.now(), unscored };
    const elapsed = Date.now() - first.at;
    // Counting the disclosure in hand as done, so the estimate errs low.
    const left = (elapsed / (first.unscored - unscored + 1)) * unscored;
    if (given || elapsed < RATE_KNOWN_AFTER_MS || left < LONG_RUN_MS) return;
    given = true;
    progress.say(
      `At this rate the embedded model needs about ${prettyMs(left, { unitCount: 1, verbose: true })} more. ` +
        'A model server is much faster: pass its address with --llm-url. Ctrl-C keeps what is done.',
    );
  };
}
