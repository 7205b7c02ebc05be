import type { Worker } from 'bullmq';
import type { Logger } from 'pino';
import { type OutageError, rootCauseOf } from '../../core/errors.ts';
import type { Database } from '../../db/database.ts';
import { dueInQueue, failedInQueue, type StartRule } from '../../db/queue/tasks.ts';
import { repeat } from '../repeat.ts';
import type { Broker } from './broker.ts';

const SWEEP = { everyMs: 1000, tasks: 1000, whenFewerThan: 500 };
const FAILURES = { everyMs: 3000, shown: 1000 };
const PAUSE = { firstMs: 1000, longestMs: 15_000, longestAskedForMs: 3_600_000 };
const RATE_WINDOW_MS = 60_000;

interface Connections {
  db: Database;
  broker: Broker;
  log: Logger;
  stopping: AbortSignal;
}

/** One process's hold on one queue: its BullMQ worker, its sweep, and its pause during an outage. */
export class QueueConsumer {
  private readonly closing = new AbortController();
  /** From the first failed call until the next good one. */
  private outage: string | null = null;
  private worker: Worker | undefined;
  private resumeTimer: NodeJS.Timeout | undefined;
  private pauses = 0;
  private isPausedByUser = false;
  private finished = 0;
  private marks: { at: number; finished: number }[] = [];

  constructor(
    private readonly connections: Connections,
    readonly queue: string,
    private readonly rule: StartRule,
    private readonly tasksPerJob = 1,
  ) {}

  get isTaking(): boolean {
    return (
      !this.isPausedByUser &&
      this.resumeTimer === undefined &&
      !this.closing.signal.aborted &&
      !this.connections.stopping.aborted
    );
  }

  /** What holds this queue up, if anything does. */
  get holdup(): string | null {
    return (
      this.connections.broker.trouble ??
      (this.isPausedByUser ? 'its queue, which is paused in Bull Board.' : this.outage)
    );
  }

  start(concurrency: number, work: (tasks: number[], retry: boolean) => Promise<void>): void {
    const { broker, log } = this.connections;
    const onError = (error: unknown): void =>
      log.debug({ queue: this.queue, cause: rootCauseOf(error) }, 'sweep failed');
    this.worker = broker.consume(this.queue, concurrency, work);
    void repeat(SWEEP.everyMs, this.closing.signal, () => this.sweep(), onError);
    void repeat(FAILURES.everyMs, this.closing.signal, () => this.showFailures(), onError);
  }

  /** Tasks a second since the oldest measurement of the last minute. Idle time before the work does not count. */
  measureRate(): number {
    const now = { at: performance.now(), finished: this.finished };
    const recent = [...this.marks.filter(({ at }) => now.at - at < RATE_WINDOW_MS), now];
    this.marks = recent.slice(recent.findLastIndex(({ finished }) => finished === recent[0]?.finished));
    const [first = now] = this.marks;
    return first === now ? 0 : ((now.finished - first.finished) * 1000) / (now.at - first.at);
  }

  succeeded(): void {
    this.finished++;
    this.endOutage();
  }

  /** A call that began before a pause may still be answered during it, and proves nothing. */
  endOutage(): void {
    if (this.outage === null || !this.isTaking) return;
    this.connections.log.info({ queue: this.queue }, 'outage over');
    this.outage = null;
    this.pauses = 0;
  }

  /** The other calls in flight fail too, and only the first of them begins a pause. */
  pauseFor({ retryAfterMs = 0 }: OutageError, cause: string): void {
    if (this.outage !== cause)
      this.connections.log.warn({ queue: this.queue, cause }, 'outage: this worker waits');
    this.outage = cause;
    if (!this.isTaking) return;
    const backOff = Math.min(PAUSE.firstMs * 2 ** this.pauses++, PAUSE.longestMs);
    void this.worker?.pause(true);
    const resume = (): void => {
      this.resumeTimer = undefined;
      void this.worker?.resume();
    };
    this.resumeTimer = setTimeout(resume, Math.max(backOff, Math.min(retryAfterMs, PAUSE.longestAskedForMs)));
  }

  /** Takes no more jobs, and waits for those in hand. */
  async close(): Promise<void> {
    this.closing.abort();
    clearTimeout(this.resumeTimer);
    // BullMQ's polite close waits for a Redis that is down.
    await this.worker?.close(!this.connections.broker.isUp);
  }

  /**
   * Whatever is due in Postgres and missing from the queue is added again. That covers a lost enqueue, a wiped Redis, a
   * claim that has lapsed, a back-off that has ended and a run that was resumed, so none of them needs code of its own.
   */
  async sweep(): Promise<void> {
    const { db, broker } = this.connections;
    if (!broker.isUp) return;
    this.isPausedByUser = await broker.queue(this.queue).isPaused();
    if (!this.isTaking) return;
    const due = (urgent: boolean): ReturnType<typeof dueInQueue> =>
      dueInQueue(db, { queue: this.queue, rule: this.rule, urgent, limit: SWEEP.tasks });
    await broker.enqueue(await due(true), () => this.tasksPerJob);
    const queued = (await broker.waiting(this.queue)) * this.tasksPerJob;
    const others = queued < SWEEP.whenFewerThan ? await due(false) : [];
    // With no more due than queued, they are most likely there already.
    if (others.length > queued) await broker.enqueue(others, () => this.tasksPerJob);
  }

  private async showFailures(): Promise<void> {
    const { db, broker } = this.connections;
    if (broker.isUp)
      await broker.showFailures(this.queue, await failedInQueue(db, this.queue, FAILURES.shown));
  }
}
