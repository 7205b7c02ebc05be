import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { InputError, OutageError, rootCauseOf } from '../../core/errors.ts';
import type { MayBegin } from '../../core/judgment/judgment.ts';
import type { ModelOffer } from '../../core/setup.ts';
import type { Stage } from '../../core/stage.ts';
import { isRefusal } from '../../db/database.ts';
import {
  claimTasks,
  closeTasks,
  markAlone,
  releaseTask,
  renewClaims,
  retryFailedTasks,
  stillWanted,
  type Task,
} from '../../db/queue/tasks.ts';
import { announceWorker, retireWorker, thisHost } from '../../db/queue/workers.ts';
import { pause, repeat } from '../repeat.ts';
import type { SharedLock } from '../shared-lock.ts';
import { coalesce } from './coalesce.ts';
import { CalledOff, releaseAfter } from './failure.ts';
import type { Done, Job } from './jobs.ts';
import { Lane } from './lane.ts';
import { commitAndAdvance, type Pipeline } from './next-tasks.ts';

const HEARTBEAT_MS = 3000;
/** A task that this many workers died with may be what killed them. */
const LAPSES_OF_A_SUSPECT = 2;
const STORE_AGAIN_MS = 1000;
/** A result waits for others to share its transaction: for this share of the time that it took, within a limit. */
const LINGER = { share: 0.25, mostMs: 300 };

/** A stage, as this process serves it on one queue. */
export interface Service<Input, Result> {
  stage: Stage;
  queue: string;
  offer?: ModelOffer;
  concurrency: number;
  /** How long a job waits for others to be claimed with, and a result to be stored with. */
  gatherMs?: number;
  /** Beyond `concurrency`, it takes as many jobs as it finishes in this time. */
  aheadMs?: number;
  /** A trouble that no call has reported yet, such as a server that hangs. */
  silence?: (() => string | null) | undefined;
  handle(input: Input, signal: AbortSignal, mayBegin: MayBegin): Promise<Result>;
}

export interface Stoppable {
  /** Lets the work that has begun finish, for `drainMs` if that is given, and hands back the rest at no cost. */
  stop(drainMs?: number): Promise<void>;
}

export interface Startable extends Stoppable {
  start(): Promise<unknown>;
}

/** What all the runners of one process share. */
export interface RunnerHost extends Pipeline {
  /** A task that is suspected of killing workers has the process to itself. */
  turns: SharedLock;
}

interface Claimed<Input> {
  task: Task;
  /** Not loaded yet for a suspect, since loading may be what kills. */
  input: Input | undefined;
}

/** Runs one kind of job: claims tasks, loads their inputs, calls the stage, and commits or releases each. */
export class Runner<Input, Result> implements Startable {
  private readonly id = randomUUID();
  private readonly pipeline: RunnerHost;
  private readonly job: Job<Input, Result>;
  private readonly served: Map<string, Service<Input, Result> & { lane: Lane }>;
  private readonly inHand = new Map<number, AbortController>();
  private readonly working = new Set<Promise<void>>();
  private readonly aborting = new AbortController();
  private heartbeat: Promise<void> | undefined;
  private readonly claim = coalesce((ids: number[]) => this.claimAndLoad(ids));
  private readonly isWanted = coalesce((ids: number[]) => this.findWanted(ids));
  private readonly commit = coalesce((done: Done<Input, Result>[]) => this.commitEach(done));

  constructor(pipeline: RunnerHost, job: Job<Input, Result>, services: Service<Input, Result>[]) {
    this.pipeline = pipeline;
    this.job = job;
    this.served = new Map(
      services.map((service) => [
        service.queue,
        { ...service, lane: new Lane(pipeline, service.queue, service.stage) },
      ]),
    );
    setMaxListeners(0, this.aborting.signal);
    this.aborting.signal.addEventListener('abort', () => {
      for (const task of this.inHand.values()) task.abort();
    });
    pipeline.dropping.addEventListener('abort', () => this.aborting.abort());
  }

  async start(): Promise<this> {
    await this.beat();
    this.heartbeat = repeat(
      HEARTBEAT_MS,
      this.aborting.signal,
      () => this.beat(),
      (error) => this.pipeline.log.warn({ cause: rootCauseOf(error) }, 'cannot reach the database'),
    );
    for (const { lane, concurrency, aheadMs = 0, gatherMs } of this.served.values()) {
      lane.start({ concurrency, aheadMs }, (ids, retry) => {
        const work = this.work(ids, retry, gatherMs).finally(() => this.working.delete(work));
        this.working.add(work);
        return work;
      });
    }
    return this;
  }

  async stop(drainMs?: number): Promise<void> {
    const deadline = drainMs === undefined ? undefined : setTimeout(() => this.aborting.abort(), drainMs);
    await Promise.all(this.lanes.map((lane) => lane.close()));
    await Promise.allSettled(this.working);
    clearTimeout(deadline);
    this.aborting.abort();
    await this.heartbeat;
    // If the database is down, the row expires by itself.
    await retireWorker(this.pipeline.db, this.id).catch(() => {});
  }

  private get lanes(): Lane[] {
    return [...this.served.values()].map(({ lane }) => lane);
  }

  private async beat(): Promise<void> {
    const { resident = false } = this.pipeline;
    const host = thisHost();
    await announceWorker(
      this.pipeline.db,
      [...this.served.values()].map(({ stage, queue, offer = null, lane, silence }) => {
        return {
          id: this.id,
          host,
          resident,
          stage,
          queue,
          offer,
          outage: this.pipeline.broker.trouble ?? lane.outage ?? silence?.() ?? null,
          rate: lane.measureRate(),
        };
      }),
    );
    if (this.inHand.size === 0) return;
    const held = new Map(this.inHand);
    for (const lost of await renewClaims(this.pipeline.db, this.id, [...held.keys()]))
      held.get(lost)?.abort();
  }

  /** A cohort's tasks reach their stage in the same tick, which lets it read their text once. */
  private async work(ids: number[], retry: boolean, gatherMs?: number): Promise<void> {
    if (retry) for (const id of ids) await retryFailedTasks(this.pipeline.db, id);
    const claimed = (await Promise.all(ids.map((id) => this.claim(id, gatherMs)))).flat();
    await Promise.all(claimed.map((one) => this.perform(one)));
  }

  private async claimAndLoad(ids: number[]): Promise<Claimed<Input>[][]> {
    const { db, specs } = this.pipeline;
    const queues = this.lanes.filter((lane) => lane.isTaking).map((lane) => lane.queue);
    const { stage } = this.lanes[0] as Lane;
    const claimed = await claimTasks(db, { ids, queues, stage, worker: this.id });
    // A claim of ours can lapse while the database is down. The task is then still in hand.
    const tasks = claimed.filter(({ id }) => !this.inHand.has(id));
    const trusted = tasks.filter(({ lapses }) => lapses < LAPSES_OF_A_SUSPECT);
    const inputs = trusted.length > 0 ? await this.job.load(db, trusted, specs) : [];
    const byJob = new Map(ids.map((id) => [id, [] as Claimed<Input>[]]));
    for (const task of tasks) {
      this.inHand.set(task.id, new AbortController());
      byJob.get(task.job)?.push({ task, input: inputs[trusted.indexOf(task)] });
    }
    return ids.map((id) => byJob.get(id)?.splice(0) ?? []);
  }

  private async perform({ task, input }: Claimed<Input>): Promise<void> {
    const { lane } = this.served.get(task.queue) as { lane: Lane };
    const { db, log, turns, stopping } = this.pipeline;
    const { signal } = this.inHand.get(task.id) as AbortController;
    try {
      if (task.ranAlone)
        throw new InputError(
          'its worker died each time that it took this task, the last time with no other in hand.',
        );
      await turns.run(input === undefined, async () => {
        if (!lane.isTaking) throw new CalledOff();
        await this.complete(task, input ?? (await this.loadSuspect(task)), signal);
      });
      this.inHand.delete(task.id);
    } catch (error) {
      // Before the release: a new claim of it may be answered first, and must not be taken for a lapsed one.
      this.inHand.delete(task.id);
      const wasStopped =
        signal.aborted ||
        this.aborting.signal.aborted ||
        (stopping.aborted && !(error instanceof InputError));
      const release = releaseAfter(error, task, wasStopped);
      if (release.error !== null) {
        const facts = { stage: task.stage, task: task.id, tries: release.tries, cause: release.error };
        if (error instanceof OutageError) lane.pauseFor(error, release.error);
        else log.warn(facts, release.state === 'failed' ? 'task failed' : 'task will be tried again');
      }
      await this.onceDatabaseAnswers(() => releaseTask(db, this.id, task.id, release));
    }
  }

  private async loadSuspect(task: Task): Promise<Input> {
    const { db, specs } = this.pipeline;
    await markAlone(db, task.id);
    return (await this.job.load(db, [task], specs))[0] as Input;
  }

  private async complete(task: Task, input: Input, signal: AbortSignal): Promise<void> {
    const {
      handle,
      lane,
      gatherMs = 0,
    } = this.served.get(task.queue) as Service<Input, Result> & { lane: Lane };
    // The record is asked before each call, since a task may have waited in hand for minutes.
    const mayBegin = async (): Promise<void> => {
      if (!lane.isTaking || !(await this.isWanted(task.id)) || !lane.isTaking) throw new CalledOff();
    };
    this.aborting.signal.throwIfAborted();
    const started = performance.now();
    const result = await handle(input, signal, mayBegin);
    lane.succeeded(result !== null);
    const lingerMs = Math.min(
      Math.max((performance.now() - started) * LINGER.share, gatherMs),
      LINGER.mostMs,
    );
    const refusal = await this.commit({ task, input, result }, lingerMs);
    if (refusal) throw refusal;
  }

  private async findWanted(ids: number[]): Promise<boolean[]> {
    const wanted = await this.onceDatabaseAnswers(() => stillWanted(this.pipeline.db, this.id, ids));
    return ids.map((id) => wanted.has(id));
  }

  /** Gives each result's refusal, if any. One that Postgres refuses does not fail the others of its batch. */
  private async commitEach(done: Done<Input, Result>[]): Promise<unknown[]> {
    try {
      await this.onceDatabaseAnswers(() => this.commitAll(done));
      return [];
    } catch (error) {
      if (done.length === 1 || !isRefusal(error)) return done.map(() => error);
      const refusals: unknown[] = [];
      for (const one of done) refusals.push((await this.commitEach([one]))[0]);
      return refusals;
    }
  }

  private commitAll(done: Done<Input, Result>[]): Promise<void> {
    const subjects = done.flatMap(({ task }) => (task.run === null ? [task.subject] : []));
    return commitAndAdvance(this.pipeline, subjects, async (tx) => {
      await closeTasks(
        tx,
        done.map(({ task }) => task.id),
      );
      return (await this.job.store(tx, done)) ?? undefined;
    });
  }

  /** What is in hand may be paid for, so it waits here for a database that is down. */
  private async onceDatabaseAnswers<T>(query: () => Promise<T>): Promise<T> {
    for (;;) {
      try {
        return await query();
      } catch (error) {
        if (isRefusal(error) || this.aborting.signal.aborted) throw error;
        this.pipeline.log.warn({ cause: rootCauseOf(error) }, 'waiting for the database');
        await pause(STORE_AGAIN_MS, this.aborting.signal);
      }
    }
  }
}
