import type { Worker } from 'bullmq';
import { type OutageError, rootCauseOf } from '../../core/errors.ts';
import type { Stage } from '../../core/stage.ts';
import { dueInQueue, failedInQueue } from '../../db/queue/tasks.ts';
import { repeat } from '../repeat.ts';
import { tasksPerJob } from './broker.ts';
import type { Pipeline } from './next-tasks.ts';

const SWEEP_EVERY_MS = 1000;
const SWEEP_TASKS = 1000;
const LOW_WATER = 500;
const REST = { whileBusyMs: 10_000, timesTheSearch: 20, mostMs: 20_000 };
const FAILURES_EVERY_MS = 3000;
const MOST_AHEAD = 512;
const SHOWN_FAILURES = 1000;
const RATE_WINDOW_MS = 60_000;
const FIRST_PAUSE_MS = 1000;
const LONGEST_PAUSE_MS = 15_000;
const LONGEST_RETRY_AFTER_MS = 3_600_000;

interface Pace {
  concurrency: number;
  aheadMs: number;
}

/** One process's hold on one queue: its BullMQ worker, its sweep, and its pause during an outage. */
export class Lane {
  readonly queue: string;
  readonly stage: Stage;
  /** The cause, from the first failed call until the next good one. */
  outage: string | null = null;
  private readonly pipeline: Pipeline;
  private readonly closing = new AbortController();
  private worker: Worker | undefined;
  private resumeTimer: NodeJS.Timeout | undefined;
  private pauses = 0;
  private finished = 0;
  private worked = 0;
  private lastVainSearch = { at: Number.NEGATIVE_INFINITY, tookMs: 0 };
  private finishedAtSweep = 0;
  private marks: { at: number; finished: number }[] = [];

  constructor(pipeline: Pipeline, queue: string, stage: Stage) {
    this.stage = stage;
    this.pipeline = pipeline;
    this.queue = queue;
  }

  get isTaking(): boolean {
    return this.resumeTimer === undefined && !this.closing.signal.aborted && !this.pipeline.stopping.aborted;
  }

  start({ concurrency, aheadMs }: Pace, work: (tasks: number[], retry: boolean) => Promise<void>): void {
    const onError = (error: unknown): void =>
      this.pipeline.log.debug({ queue: this.queue, cause: rootCauseOf(error) }, 'sweep failed');
    this.worker = this.pipeline.broker.consume(this.queue, concurrency, work);
    void repeat(SWEEP_EVERY_MS, this.closing.signal, () => this.sweep(), onError);
    if (aheadMs > 0) void this.keepAhead({ concurrency, aheadMs }, onError);
    void repeat(FAILURES_EVERY_MS, this.closing.signal, () => this.showFailures(), onError);
  }

  /** Tasks a second since the oldest measurement of the last minute. Idle time before the work does not count. */
  measureRate(): number {
    const now = { at: performance.now(), finished: this.finished };
    const recent = [...this.marks.filter(({ at }) => now.at - at < RATE_WINDOW_MS), now];
    this.marks = recent.slice(recent.findLastIndex(({ finished }) => finished === recent[0]?.finished));
    const [first = now] = this.marks;
    return first === now ? 0 : ((now.finished - first.finished) * 1000) / (now.at - first.at);
  }

  /** A task whose result the record already had took no work, and says nothing of the model's pace. */
  succeeded(tookWork: boolean): void {
    this.finished++;
    if (tookWork) this.worked++;
    if (this.outage === null || !this.isTaking) return;
    this.pipeline.log.info({ queue: this.queue }, 'outage over');
    this.outage = null;
    this.pauses = 0;
  }

  pauseFor(error: OutageError, cause: string): void {
    if (this.outage !== cause)
      this.pipeline.log.warn({ queue: this.queue, cause }, 'outage: this worker waits');
    this.outage = cause;
    if (!this.isTaking) return;
    const backOff = Math.min(FIRST_PAUSE_MS * 2 ** this.pauses++, LONGEST_PAUSE_MS);
    void this.worker?.pause(true);
    this.resumeTimer = setTimeout(
      () => {
        this.resumeTimer = undefined;
        void this.worker?.resume();
      },
      Math.max(backOff, Math.min(error.retryAfterMs ?? 0, LONGEST_RETRY_AFTER_MS)),
    );
  }

  /** Takes no more jobs, and waits for those in hand. */
  async close(): Promise<void> {
    this.closing.abort();
    clearTimeout(this.resumeTimer);
    // BullMQ's polite close waits for a Redis that is down.
    await this.worker?.close(!this.pipeline.broker.isUp);
  }

  /** A fast model needs many jobs in hand while batches are claimed and stored. A slow one must not hoard them. */
  private keepAhead({ concurrency, aheadMs }: Pace, onError: (error: unknown) => void): Promise<void> {
    let [before, ahead] = [this.worked, 0];
    const adjust = async (): Promise<void> => {
      // It falls slowly, since BullMQ fetches new jobs one at a time.
      ahead = Math.min(Math.max(this.worked - before, Math.floor(ahead * 0.95)), MOST_AHEAD);
      (this.worker as Worker).concurrency = concurrency + ahead;
      before = this.worked;
    };
    return repeat(aheadMs, this.closing.signal, adjust, onError);
  }

  /** Postgres is the record: whatever is due there and missing from the queue is added again. */
  private async sweep(): Promise<void> {
    const { db, broker } = this.pipeline;
    if (!broker.isUp || !this.isTaking) return;
    await broker.enqueue(await dueInQueue(db, this, true, SWEEP_TASKS));
    if (this.rests()) return;
    const queued = (await broker.waiting(this.queue)) * tasksPerJob(this.stage);
    if (queued > LOW_WATER) return;
    const at = performance.now();
    const due = await dueInQueue(db, this, false, SWEEP_TASKS);
    if (due.length === 0) this.lastVainSearch = { at, tookMs: performance.now() - at };
    if (due.length > queued) await broker.enqueue(due);
  }

  /**
   * A search that found nothing is repeated less often while work arrives without it, as an agent's does with its
   * cohort's, or while it is slow, as when it must pass the backlog of a paused run.
   */
  private rests(): boolean {
    const { at, tookMs } = this.lastVainSearch;
    const whileBusy = this.finished > this.finishedAtSweep ? REST.whileBusyMs : 0;
    this.finishedAtSweep = this.finished;
    return performance.now() - at < Math.min(Math.max(whileBusy, tookMs * REST.timesTheSearch), REST.mostMs);
  }

  private async showFailures(): Promise<void> {
    const { db, broker } = this.pipeline;
    if (broker.isUp)
      await broker.showFailures(this.queue, await failedInQueue(db, this.queue, SHOWN_FAILURES));
  }
}
