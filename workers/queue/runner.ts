import { randomUUID } from 'node:crypto';
import type { Logger } from 'pino';
import { explain, InputError, OutageError, Postponed, rootCauseOf } from '../../core/errors.ts';
import type { MayBegin } from '../../core/judgment/judgment.ts';
import { printable } from '../../core/report/printable.ts';
import { type Database, isRefusal, type Queries } from '../../db/database.ts';
import {
  claimTasks,
  closeTasks,
  type HandBack,
  handBack,
  markAlone,
  renewClaims,
  retryFailed,
  type StartRule,
  startRule,
  stillWanted,
  type Task,
} from '../../db/queue/tasks.ts';
import { announceWorker, retireWorker, thisHost } from '../../db/queue/workers.ts';
import type { Specs } from '../../db/runs/setups.ts';
import { batched } from '../batched.ts';
import { repeat, retrying } from '../repeat.ts';
import type { SharedLock } from '../shared-lock.ts';
import type { Broker } from './broker.ts';
import { QueueConsumer } from './consumer.ts';
import type { Done, Service, Stage } from './stage.ts';

const HEARTBEAT_MS = 3000;
const ASK_AGAIN_MS = 1000;
const MOST_TRIES = 5;
const LONGEST_MESSAGE = 500;
/** A task that this many workers died with may be what killed them. */
const LAPSES_OF_A_SUSPECT = 2;

/** A process's connections to the record and the queues. */
export interface Pipeline {
  db: Database;
  broker: Broker;
  specs: Specs;
  log: Logger;
  /** After the first no new work begins, and after the second the work in hand is dropped. */
  stopping: AbortSignal;
  dropping: AbortSignal;
  /** This process serves its queues until it is stopped, and not only until its own run ends. */
  resident?: boolean;
}

/** May give further disclosures, which it has just stored. */
export type Change = (tx: Queries) => Promise<number[] | undefined> | Promise<void>;

/** What all the runners of one process share. */
export interface RunnerContext extends Pipeline {
  /** A task that is suspected of killing workers has the process to itself. */
  turns: SharedLock;
  /** Applies a change to these disclosures, and opens the tasks that follow from it. */
  commit(disclosures: number[], change: Change): Promise<void>;
}

/** A suspect's input is not loaded until it is alone, since loading may be what kills. */
type Claimed<Input> = { task: Task; input: Input | undefined };
type ServedQueue<Input, Result> = Service<Input, Result> & { consumer: QueueConsumer };

/** Does one stage's tasks: claims them, loads their inputs, calls the handler, and commits or hands back each. */
export class Runner<Input, Result> {
  private readonly id = randomUUID();
  private readonly rule: StartRule;
  private readonly served: ServedQueue<Input, Result>[];
  private readonly inHand = new Map<number, AbortController>();
  private readonly working = new Set<Promise<void>>();
  private readonly dropping = new AbortController();
  private heartbeat: Promise<void> | undefined;
  private readonly claim: (ids: number[]) => Promise<Claimed<Input>[][]>;
  private readonly commit: (done: Done<Input, Result>[]) => Promise<unknown[]>;
  private readonly areWanted = batched((ids: number[]) =>
    this.onceDatabaseAnswers(() => stillWanted(this.context.db, this.id, ids)),
  );

  constructor(
    private readonly context: RunnerContext,
    private readonly stage: Stage<Input, Result, never>,
    services: Service<Input, Result>[],
  ) {
    const { tasks, tasksPerJob, gatherMs } = stage;
    this.rule = startRule('mayStart' in tasks ? tasks.mayStart : undefined);
    this.served = services.map((service) => ({
      ...service,
      consumer: new QueueConsumer(context, service.queue, this.rule, tasksPerJob),
    }));
    this.claim = batched((ids) => this.claimAndLoad(ids), { gatherMs });
    this.commit = batched((done) => this.commitEach(done), { gatherMs });
    context.dropping.addEventListener('abort', () => this.drop());
  }

  async start(): Promise<void> {
    await this.beat();
    const onError = (error: unknown): void =>
      this.context.log.warn({ cause: rootCauseOf(error) }, 'cannot reach the database');
    this.heartbeat = repeat(HEARTBEAT_MS, this.dropping.signal, () => this.beat(), onError);
    for (const { consumer, concurrency } of this.served) {
      consumer.start(concurrency, (ids, retry) => {
        const work = this.work(ids, retry).finally(() => this.working.delete(work));
        this.working.add(work);
        return work;
      });
    }
  }

  /** Lets the work that has begun finish, for `drainMs` if that is given, and hands back the rest at no cost. */
  async stop(drainMs?: number): Promise<void> {
    const deadline = drainMs === undefined ? undefined : setTimeout(() => this.drop(), drainMs);
    await Promise.all(this.served.map(({ consumer }) => consumer.close()));
    await Promise.allSettled(this.working);
    clearTimeout(deadline);
    this.drop();
    await this.heartbeat;
    // If the database is down, the row expires by itself.
    await retireWorker(this.context.db, this.id).catch(() => {});
  }

  private drop(): void {
    this.dropping.abort();
    for (const task of this.inHand.values()) task.abort();
  }

  /** Says that this worker lives, and renews its claims. A task that another has taken meanwhile is dropped. */
  private async beat(): Promise<void> {
    const { db, resident = false } = this.context;
    const rows = this.served.map(({ name, queue, offer = null, consumer, silence }) => {
      const outage = consumer.holdup ?? silence?.() ?? null;
      return {
        id: this.id,
        host: thisHost(),
        resident,
        stage: name,
        queue,
        offer,
        outage,
        rate: consumer.measureRate(),
      };
    });
    await announceWorker(db, rows);
    if (this.inHand.size === 0) return;
    // A copy, since a task may be handed back and claimed anew while the renewal is under way.
    const held = new Map(this.inHand);
    for (const lost of await renewClaims(db, this.id, [...held.keys()])) held.get(lost)?.abort();
  }

  /** A cohort's tasks reach their handlers in the same tick, which lets a model read their text once. */
  private async work(ids: number[], retry: boolean): Promise<void> {
    if (retry) for (const id of ids) await retryFailed(this.context.db, id);
    await Promise.all((await this.claim(ids)).flat().map((claimed) => this.perform(claimed)));
  }

  /** Gives, for each id, the tasks that its job won: none, itself, or its whole cohort. */
  private async claimAndLoad(ids: number[]): Promise<Claimed<Input>[][]> {
    const { db, specs } = this.context;
    const queues = this.served.flatMap(({ consumer, queue }) => (consumer.isTaking ? queue : []));
    const claimed = await claimTasks(db, { ids, queues, rule: this.rule, worker: this.id });
    // A claim of ours can lapse while the database is down. The task is then still in hand.
    const tasks = claimed.filter(({ id }) => !this.inHand.has(id));
    const trusted = tasks.filter(({ lapses }) => lapses < LAPSES_OF_A_SUSPECT);
    const inputs = trusted.length > 0 ? await this.stage.load(db, trusted, specs) : [];
    const byJob = new Map(ids.map((id) => [id, [] as Claimed<Input>[]]));
    for (const task of tasks) {
      this.inHand.set(task.id, new AbortController());
      byJob.get(task.job)?.push({ task, input: inputs[trusted.indexOf(task)] });
    }
    // Two jobs may name one task, and only the first gets it.
    return ids.map((id) => byJob.get(id)?.splice(0) ?? []);
  }

  private async perform({ task, input }: Claimed<Input>): Promise<void> {
    const service = this.served.find(({ queue }) => queue === task.queue) as ServedQueue<Input, Result>;
    const { db, log, turns, stopping } = this.context;
    const { signal } = this.inHand.get(task.id) as AbortController;
    try {
      if (task.ranAlone)
        throw new InputError(
          'its worker died each time that it took this task, the last time with no other in hand.',
        );
      await turns.run(input === undefined, () => this.complete(service, { task, input }, signal));
      this.inHand.delete(task.id);
    } catch (error) {
      // Before it is handed back: a new claim of it may be answered first, and must not be taken for a lapsed one.
      this.inHand.delete(task.id);
      const wasStopped = signal.aborted || (stopping.aborted && !(error instanceof InputError));
      const back = handBackAfter(wasStopped ? new Postponed() : error, task);
      const facts = { stage: task.stage, task: task.id, tries: back.tries, cause: back.error };
      // A refusal is an answer too, and may be the last one that this queue gets for a long time.
      if (error instanceof InputError) service.consumer.endOutage();
      if (back.error !== null && error instanceof OutageError) service.consumer.pauseFor(error, back.error);
      else if (back.error !== null)
        log.warn(facts, back.state === 'failed' ? 'task failed' : 'task will be tried again');
      await this.onceDatabaseAnswers(() => handBack(db, this.id, task.id, back));
    }
  }

  private async complete(
    { consumer, handle }: ServedQueue<Input, Result>,
    { task, input: loaded }: Claimed<Input>,
    signal: AbortSignal,
  ): Promise<void> {
    const { db, specs } = this.context;
    if (!consumer.isTaking) throw new Postponed();
    if (loaded === undefined) await markAlone(db, task.id);
    const input = loaded ?? ((await this.stage.load(db, [task], specs))[0] as Input);
    // The record is asked before each call, since a task may have waited in hand for minutes.
    const mayBegin: MayBegin = async (ownQuestion) => {
      const ask = async (): Promise<boolean | undefined> =>
        ownQuestion
          ? this.onceDatabaseAnswers(() => ownQuestion({ task: task.id, worker: this.id }))
          : (await this.areWanted([task.id]))[0];
      const isWanted = consumer.isTaking && (await ask());
      if (!isWanted || !consumer.isTaking) throw new Postponed();
    };
    const result = await handle(input, signal, mayBegin);
    consumer.succeeded();
    const [refusal] = await this.commit([{ task, input, result }]);
    if (refusal) throw refusal;
  }

  /** Gives each result's refusal, if any. One that Postgres refuses does not fail the others of its batch. */
  private async commitEach(done: Done<Input, Result>[]): Promise<unknown[]> {
    const disclosures = done.flatMap(({ task }) => (task.run === null ? [task.subject] : []));
    const change: Change = async (tx) => {
      await closeTasks(
        tx,
        done.map(({ task }) => task.id),
      );
      return (await this.stage.store(tx, done)) ?? undefined;
    };
    try {
      await this.onceDatabaseAnswers(() => this.context.commit(disclosures, change));
      return [];
    } catch (error) {
      if (done.length === 1 || !isRefusal(error)) return done.map(() => error);
      const refusals: unknown[] = [];
      for (const one of done) refusals.push((await this.commitEach([one]))[0]);
      return refusals;
    }
  }

  /** What is in hand may be paid for, so it waits here for a database that is down. */
  private onceDatabaseAnswers<T>(query: () => Promise<T>): Promise<T> {
    return retrying(this.dropping.signal, query, (error) => {
      if (isRefusal(error)) return undefined;
      this.context.log.warn({ cause: rootCauseOf(error) }, 'waiting for the database');
      return ASK_AGAIN_MS;
    });
  }
}

/** An error's class decides what becomes of its task. */
function handBackAfter(error: unknown, { tries }: Task): HandBack {
  if (error instanceof Postponed)
    return { state: 'ready', tries, waitSeconds: error.waitSeconds, error: null };
  const cause = printable(explain(error)).slice(0, LONGEST_MESSAGE);
  if (error instanceof OutageError) return { state: 'ready', tries, waitSeconds: 0, error: cause };
  const isFinal = error instanceof InputError || tries + 1 >= MOST_TRIES;
  return {
    state: isFinal ? 'failed' : 'ready',
    tries: tries + 1,
    waitSeconds: 2 ** (tries - 1),
    error: cause,
  };
}
