import { LRUCache } from 'lru-cache';
import { explain } from '../../../core/errors.ts';
import { hashOfValue } from '../../../core/hash.ts';
import { printable } from '../../../core/report/printable.ts';
import type { ModelSpec } from '../../../core/setup.ts';
import { atDailyLimit, NOT_BILLED } from '../../../core/spending.ts';
import type { Database } from '../../../db/database.ts';
import { alone } from '../../../db/live/lock.ts';
import { dropUnneededRequests, wakeTasks } from '../../../db/spending/batch-requests.ts';
import {
  type Backlog,
  type Batch,
  closeBatch,
  hasBatchWork,
  hasWorkInHand,
  listBacklogs,
  listBatches,
  listUnsent,
  loadRequestsOf,
  markOffered,
  openBatch,
  storeProviderId,
} from '../../../db/spending/batches.ts';
import { haltAtLimit, haltRun } from '../../../db/spending/limits.ts';
import { repeat } from '../../repeat.ts';
import { BatchApi, lineOf, type ProviderBatch, REQUEST_SECONDS } from './batch-api.ts';
import { BatchLimits } from './batch-limits.ts';
import { collectResults } from './batch-results.ts';
import { requestBody } from './chat-call.ts';
import { RequestFailure } from './request-failure.ts';
import type { ServerConnection } from './server-connection.ts';

const LOOK_EVERY_MS = 1000;
const TIDY_EVERY_MS = 60_000;
/** A batch is asked about after this share of its age, and at least so often. */
const ASK = { shareOfAge: 0.1, mostSeconds: 60 };
/** A creation that was cut off may still reach the provider, or be slow to show in its list. */
const UNCONFIRMED_SECONDS = 2 * REQUEST_SECONDS;
const MOST_FAILURES_IN_A_ROW = 3;
const READS_OF_A_SHORT_FILE = 3;
const ENDED = ['completed', 'expired', 'cancelled', 'failed'];
const QUEUE_IS_FULL = /token_limit_exceeded|enqueued token/i;

/**
 * Takes one model's unsent requests to its provider, and brings the replies back. Every worker of the model has one,
 * and they take turns. Each step is in the record before the provider hears of it, so any of them can go on after a crash.
 */
export class BatchSender {
  /** What holds the batches up, if anything does. */
  trouble: string | null = null;
  private readonly model: string;
  private readonly stopping = new AbortController();
  private readonly api: BatchApi;
  private readonly limits = new BatchLimits();
  private readonly seen = new LRUCache<string, { askAt: number; shortReads: number }>({ max: 10_000 });
  private readonly failuresInARow = new Map<number, number>();
  private tidiedAt = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly db: Database,
    private readonly server: ServerConnection,
    private readonly spec: ModelSpec,
    private readonly meter: string,
  ) {
    this.model = hashOfValue(spec);
    this.api = new BatchApi(server, this.stopping.signal);
  }

  /** Gives the function that stops it. */
  start(): () => Promise<void> {
    // A database that is down is the runner's to report.
    const looking = repeat(
      LOOK_EVERY_MS,
      this.stopping.signal,
      () => this.look(),
      () => {},
    );
    return () => {
      this.stopping.abort();
      return looking;
    };
  }

  private async look(): Promise<void> {
    const { db, model } = this;
    if (performance.now() - this.tidiedAt > TIDY_EVERY_MS) {
      this.tidiedAt = performance.now();
      await dropUnneededRequests(db, model);
    }
    const troubles: string[] = [];
    const noting = (error: unknown): void => {
      this.stopping.signal.throwIfAborted();
      troubles.push(printable(`the batch API of ${this.server.address}: ${explain(error)}.`));
    };
    if (await hasBatchWork(db, model)) {
      await alone(db, `batches ${model}`, async () => {
        for (const batch of await listBatches(db, { model })) await this.follow(batch).catch(noting);
        await wakeTasks(db, model);
        for (const backlog of await listBacklogs(db, model)) {
          const holdup = await this.send(backlog).catch(noting);
          if (holdup) troubles.push(holdup);
        }
      });
    }
    this.trouble = troubles[0] ?? null;
  }

  /** Sends one batch, if it is time and there is room. Gives what holds it back, if a user should know. */
  private async send(backlog: Backlog): Promise<string | null> {
    const { db, model, limits } = this;
    const { run } = backlog;
    if (!(await limits.isTimeFor(backlog, () => hasWorkInHand(db, run)))) return limits.cause;
    const open = await listBatches(db, { model });
    const fitting = limits.fit(await listUnsent(db, model, run, limits.mostRequests), backlog, open);
    if (fitting.length === 0) return null;
    const payer = { meter: this.meter, model: this.spec.name, run, batched: true };
    const { id, shortfall } = await openBatch(db, payer, { model, address: this.server.address }, fitting);
    if (id) await this.offer(id, run);
    else if (shortfall?.awaits === null) {
      if (shortfall.of !== 'run') return atDailyLimit(shortfall, this.spec.name);
      const isIdle = (await listBatches(db, { run })).length === 0 && !(await hasWorkInHand(db, run));
      if (isIdle) await haltAtLimit(db, run, shortfall.limit, 'batch');
    }
    return null;
  }

  private async offer(id: string, run: number): Promise<void> {
    const { db, api } = this;
    const lines = (await loadRequestsOf(db, id)).map(({ key, text, request: { settings, before, after } }) =>
      lineOf(key, requestBody(this.spec.name, settings, before + text + after)),
    );
    let inputFile: string | null = null;
    try {
      inputFile = await api.upload(lines);
      if (await markOffered(db, id, inputFile))
        await storeProviderId(db, id, (await api.create(id, inputFile)).id);
    } catch (error) {
      if (!(error instanceof RequestFailure)) throw error;
      const { status = 500, message } = error;
      // After any other failure the batch may exist, and `follow` looks for it.
      const isTurnedDown = status >= 400 && status < 500 && status !== 408 && status !== 409;
      if (error.isTooLarge || QUEUE_IS_FULL.test(message)) await this.shrink(message);
      else if (error.isRefusal) await this.countFailure(run, message);
      else this.limits.rest(printable(`the batch API of ${this.server.address}: ${message}.`));
      if (isTurnedDown) await this.close({ id, inputFile });
    }
  }

  private async follow(batch: Batch): Promise<void> {
    const { api } = this;
    const providerId = batch.providerId ?? (await this.findAgain(batch));
    if (!providerId) return;
    const seen = this.seen.get(batch.id) ?? { askAt: 0, shortReads: 0 };
    if (performance.now() < seen.askAt && !batch.isCancelled) return;
    const now = await api.retrieve(providerId).catch((error: unknown): ProviderBatch => {
      // Cancelling is the way out of a batch that the provider no longer knows. It counts at its worst.
      if (!batch.isCancelled || !(error instanceof RequestFailure && error.status === 404)) throw error;
      return { id: providerId, status: 'cancelled', request_counts: { completed: batch.requests } };
    });
    const waitSeconds = Math.min((batch.age ?? 0) * ASK.shareOfAge, ASK.mostSeconds);
    this.seen.set(batch.id, Object.assign(seen, { askAt: performance.now() + waitSeconds * 1000 }));
    if (!ENDED.includes(now.status)) {
      if (batch.isCancelled) await api.cancelIfOpen(now);
      return;
    }
    const safeToShow = (words: string): string => this.server.safeToShow(words);
    const complaints = (now.errors?.data ?? []).map(({ code, message }) => `${code}: ${message}`);
    const complaint = safeToShow(complaints[0] ?? 'its results were not all there');
    const isFull = QUEUE_IS_FULL.test(complaints.join());
    const ended = isFull ? { ...now, errors: null } : now;
    const { billed, lost, unmentioned } = await collectResults(this.db, api, batch.id, ended, safeToShow);
    if (lost > 0 && ++seen.shortReads < READS_OF_A_SHORT_FILE) return;
    if (isFull) await this.shrink(complaint);
    else if (now.status === 'failed' || lost > 0 || (now.status === 'completed' && unmentioned > 0))
      await this.countFailure(batch.run, complaint);
    else {
      this.failuresInARow.delete(batch.run);
      this.limits.grow();
    }
    await this.close(batch, billed);
  }

  /** For a batch whose sender was cut off. One that the provider never got is closed, and its requests go round again. */
  private async findAgain(batch: Batch): Promise<string | null> {
    const { id, inputFile, age } = batch;
    const providerId = inputFile === null ? null : await this.api.find(id, inputFile);
    if (providerId) await storeProviderId(this.db, id, providerId);
    else if (age === null || age > UNCONFIRMED_SECONDS) await this.close(batch);
    return providerId;
  }

  private async close(
    { id, inputFile }: Pick<Batch, 'id' | 'inputFile'>,
    billed = NOT_BILLED,
  ): Promise<void> {
    if (inputFile) await this.api.remove(inputFile);
    this.stopping.signal.throwIfAborted();
    await closeBatch(this.db, id, billed);
  }

  private async shrink(complaint: string): Promise<void> {
    const open = await listBatches(this.db, { model: this.model });
    this.limits.shrink(open, printable(`room in the provider's queue of batches (${complaint}).`));
  }

  private async countFailure(run: number, complaint: string): Promise<void> {
    const failures = (this.failuresInARow.get(run) ?? 0) + 1;
    this.failuresInARow.set(run, failures % MOST_FAILURES_IN_A_ROW);
    if (failures < MOST_FAILURES_IN_A_ROW) return;
    const cause = `${this.server.address} failed ${failures} batches in a row (${complaint}); mend that, or run its command without --batch.`;
    await haltRun(this.db, run, printable(cause));
  }
}
