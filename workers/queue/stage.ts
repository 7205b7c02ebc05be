import type { SQL } from 'drizzle-orm';
import { hashOfValue } from '../../core/hash.ts';
import type { MayBegin } from '../../core/judgment/judgment.ts';
import type { ModelOffer, ModelSpec, Setup } from '../../core/setup.ts';
import type { Queries } from '../../db/database.ts';
import type { Task } from '../../db/queue/tasks.ts';
import type { Run } from '../../db/runs/runs.ts';
import type { Specs } from '../../db/runs/setups.ts';

/** All that the queue and the pipeline know of a stage. `Host` is what a worker process offers to its stages. */
export interface Stage<Input, Result, Host> {
  /** The role of `tribunal worker` that serves it. Its tasks bear this name, or several such as `agent:risk`. */
  role: string;
  /** The names of its tasks in a run. By default that is the role, in every run. */
  namesIn?(run: Run, setup: Setup): string[];
  tasks: DisclosureTasks<never> | RunTasks;
  /** Where a job would cost more than the work, it carries several tasks. Each has its own outcome. */
  tasksPerJob?: number;
  /** How long claims and results wait for others to share a round trip to Postgres. */
  gatherMs?: number;
  /** A stopping worker waits for such work however long it takes. */
  isPaid?: boolean;
  /** Gives an input for each task, in order. */
  load(db: Queries, tasks: Task[], specs: Specs): Promise<Input[]>;
  /** The queues that this host can serve, each with the function that does the work. */
  serve(host: Host): Service<Input, Result>[] | Promise<Service<Input, Result>[]>;
  /** Runs in the transaction that closes the tasks. It may give disclosures that it has added, which then move on. */
  store(tx: Queries, done: Done<Input, Result>[]): Promise<number[]> | Promise<void>;
}

/** Tasks about a disclosure, which serve every run that has it. The pipeline opens them when their turn has come. */
export interface DisclosureTasks<Stored> {
  /** What the record has of this stage, as an expression over `asked` and its reading `r`: see `loadStored`. */
  stored: SQL;
  /** The tasks that are still to do. With none, the stages that need this one may begin. */
  missing(stored: Stored, wanted: Wanted): DueTask[];
}

/** Tasks that belong to one run, which opens them itself. */
export interface RunTasks {
  /** Whether the task `t` of the active run `run` may start now. */
  mayStart: SQL;
  /** Whether each stands for one of the run's rows. */
  areRows: boolean;
}

/** What a run wants done to its disclosures. */
export interface Wanted {
  setup: Setup;
  finbert: { hash: string; spec: ModelSpec } | null;
}

export interface DueTask {
  name: string;
  queue: string;
  /** The hash that its result is keyed by, if that is not the set-up's. */
  spec?: string;
  /** Tasks about one disclosure that have the same cohort are claimed together, by one worker. */
  cohort?: string;
}

/** One queue, as a process serves it. */
export interface Service<Input, Result> {
  name: string;
  queue: string;
  offer?: ModelOffer;
  /** Jobs in hand at a time. */
  concurrency: number;
  /** A trouble that no call has reported yet, such as a server that hangs. */
  silence?: (() => string | null) | undefined;
  /** It holds no transaction. The class of what it throws decides what becomes of the task. */
  handle(input: Input, signal: AbortSignal, mayBegin: MayBegin): Promise<Result>;
}

export interface Done<Input, Result> {
  task: Task;
  input: Input;
  result: Result;
}

/** A queue is named by its work and its model, so a worker only ever sees tasks that it can match. */
export function modelQueue(work: string, { name }: ModelSpec, identity: unknown): string {
  const model = (name.split('/').at(-1) as string).replace(/[^\w.]+/g, '-').slice(0, 32);
  return `${work}-${model}-${hashOfValue(identity).slice(0, 8)}`;
}
