import { z } from 'zod';
import { JUDGE } from '../../../core/panel/agent-names.ts';
import { counted } from '../../../core/report/numbers.ts';
import { RUN_KINDS } from '../../../core/run.ts';
import { agentsOfKind, type Setup } from '../../../core/setup.ts';
import type { Queries } from '../../../db/database.ts';
import type { LiveWorker } from '../../../db/queue/workers.ts';
import { loadSourcesOf } from '../../../db/results/aggregators.ts';
import { listFailed, listSharers } from '../../../db/runs/left-out.ts';
import { loadProgress, type RunProgress } from '../../../db/runs/run-progress.ts';
import type { Run } from '../../../db/runs/runs.ts';
import { Specs } from '../../../db/runs/setups.ts';
import {
  type AnyStage,
  allBefore,
  ROLES_OF_A_PREDICTION,
  STAGES,
  stageOf,
} from '../../../workers/pipeline.ts';
import { agentOf, taskName } from '../../../workers/stages/agent/inputs.ts';
import { roleOf } from '../../worker/agent-models.ts';
import { LimitedSpending, spendingOf } from './spending.ts';

const NAMED_FAILURES = 10;

const Stage = z.string().describe('A role such as `preprocess`, or one agent such as `agent:risk`.');

/** What its owner knows a row by. */
export const NamedRow = z.object({
  origin: z.string(),
  ticker: z.string().nullish(),
  date: z.string().nullish(),
});

const StageStatus = z.object({
  stage: Stage,
  done: z.int().nullable().describe('Null for prices, which go by ticker.'),
  waiting: z.int().describe('Tasks that are ready or running, without the rows still in an earlier stage.'),
  running: z.int(),
  failed: z.int(),
  workers: z.int(),
  per_second: z.number().describe("Of the stage's workers, for all runs together."),
  seconds_left: z.number().nullable(),
  outage: z.string().nullable(),
});

/** `stopped`: the command that worked on it has ended. `incomplete`: nothing is left to do, and something is missing. */
export type Condition = RunStatus['state'];

/** Users read this as JSON. */
export const RunStatus = z.object({
  name: z.string(),
  kind: z.enum(RUN_KINDS),
  state: z.enum(['running', 'paused', 'cancelled', 'stopped', 'incomplete', 'done']),
  held_up: z
    .boolean()
    .describe('It is running, but a stage that it needs has an outage, a paused queue or no worker.'),
  created_at: z.string(),
  found: z.int().describe('scored + waiting + failed + cancelled + excluded'),
  scored: z.int(),
  waiting: z.int(),
  failed: z.int(),
  cancelled: z.int(),
  excluded: z.int(),
  seconds_left: z.number().nullable(),
  stages: z.array(StageStatus),
  unserved: z.array(Stage).describe('Stages that have work and no worker.'),
  failures: z.array(z.object({ stage: Stage, cause: z.string(), count: z.int() })),
  failed_rows: z
    .array(NamedRow.extend({ stages: z.array(Stage), cause: z.string() }))
    .describe(`The first ${NAMED_FAILURES}.`),
  gaps: z.array(z.string()).describe('What could not be listed on EDGAR.'),
  shared_with: z
    .array(z.object({ name: z.string(), rows: z.int() }))
    .describe('While it is paused, stopped or cancelled: the active runs that go on with some of its rows.'),
  halted: z.string().nullable().describe('Why a worker paused it, to stop the spending.'),
  spending: LimitedSpending,
  with_provider: z
    .object({ batches: z.int(), requests: z.int(), tasks: z.int() })
    .describe('Its open batches and their requests, and the tasks that wait for a batch, sent or not.'),
  to_ask_again: z.int().describe('Scored rows with a judgment that `retry` would ask for again.'),
  incomplete: z.string().nullable().describe('Why its results would be partial now.'),
});
export type RunStatus = z.infer<typeof RunStatus>;

export const WorkerStatus = z.object({
  host: z.string(),
  stage: Stage,
  queue: z.string(),
  model: z.string().nullable(),
  device: z.string().nullable(),
  per_second: z.number(),
  outage: z.string().nullable(),
});
export type WorkerStatus = z.infer<typeof WorkerStatus>;

/** Where a live run's aggregator reads FinBERT's tone, a row is not scored until it has one. */
export async function progressOf(db: Queries, run: Run): Promise<RunProgress> {
  const { finbert } = await loadSourcesOf(db, run.aggregator);
  return loadProgress(db, run, [...ROLES_OF_A_PREDICTION, ...(finbert ? ['finbert'] : [])]);
}

export async function statusOf(db: Queries, run: Run, workers: LiveWorker[]): Promise<RunStatus> {
  const progress = await progressOf(db, run);
  const { found, excluded, unscored, failed, failures } = progress;
  const setup = await new Specs().setup(db, run.setup);
  const stages = STAGES.flatMap((stage) => stage.namesIn?.(run, setup) ?? stage.role).map((name) =>
    stageStatus(name, setup, progress, workers),
  );
  const incomplete = whyIncomplete(progress);
  const state = conditionOf(progress, incomplete);
  const times = stages.flatMap((stage) => stage.seconds_left ?? []);
  const unserved = progress.queues.filter((queue) => queue.waiting > 0 && queue.workers === 0);
  const isStuck = progress.queues.some(({ waiting, healthyWorkers }) => waiting > 0 && healthyWorkers === 0);
  const isHeldUp =
    state === 'running' && (isStuck || stages.some(({ outage, waiting }) => outage && waiting === 0));
  const isIdle = !progress.active && !hasNothingLeft(progress);
  return {
    name: run.name,
    kind: run.kind,
    state,
    held_up: isHeldUp,
    created_at: run.createdAt.toISOString(),
    found,
    scored: found - excluded - unscored,
    waiting: state === 'cancelled' ? 0 : unscored - failed,
    failed,
    cancelled: state === 'cancelled' ? unscored - failed : 0,
    excluded,
    seconds_left:
      state === 'running' &&
      !isHeldUp &&
      stages.every(({ outage }) => !outage) &&
      times.length > 0 &&
      progress.withProvider.tasks === 0
        ? Math.max(...times)
        : null,
    stages: isHeldUp ? stages.map((stage) => ({ ...stage, seconds_left: null })) : stages,
    unserved: state === 'running' ? unserved.map((queue) => queue.stage) : [],
    failures,
    failed_rows: failures.length > 0 ? await listFailed(db, run, { limit: NAMED_FAILURES }) : [],
    gaps: progress.gaps,
    shared_with: isIdle ? await listSharers(db, run) : [],
    halted: state === 'paused' ? progress.halted : null,
    with_provider: progress.withProvider,
    spending: await spendingOf(db, run),
    to_ask_again: progress.provisional,
    incomplete,
  };
}

export function workerStatus({ host, stage, queue, offer, rate, outage }: LiveWorker): WorkerStatus {
  return {
    host,
    stage,
    queue,
    model: offer?.spec.name ?? null,
    device: offer?.device ?? null,
    per_second: rate,
    outage,
  };
}

/** The rows that have yet to pass a stage. */
export function rowsBefore(stage: string, { queues, unscored }: RunProgress): number {
  if (stage === ROLES_OF_A_PREDICTION.at(-1)) return unscored;
  const earlier = allBefore(stageOf(stage) as AnyStage).map(({ role }) => role);
  return queues
    .filter((queue) => queue.stage === stage || earlier.includes(queue.stage))
    .reduce((sum, queue) => sum + queue.waiting + queue.failed, 0);
}

export function whyIncomplete({ state, imported, gaps, queues, failures }: RunProgress): string | null {
  const total = (field: 'waiting' | 'failed'): number => queues.reduce((sum, queue) => sum + queue[field], 0);
  const more = gaps.length > 1 ? ` (${gaps.length} gaps in all)` : '';
  const reasons = [
    !imported && 'its import has not finished.',
    gaps[0] && `not every filing could be listed${more}: ${gaps[0]}`,
    total('waiting') > 0 &&
      `${state === 'active' ? 'it has' : `it was ${state} with`} ${counted(total('waiting'), 'task')} still to do.`,
    failures[0] &&
      `${counted(total('failed'), 'task')} failed${total('failed') > 1 ? ', one of them' : ''} in ${failures[0].stage}: ${failures[0].cause}`,
  ];
  return reasons.filter(Boolean).join(' Also, ') || null;
}

export function hasNothingLeft({ imported, queues }: RunProgress): boolean {
  return imported && queues.every((queue) => queue.waiting === 0);
}

function conditionOf(progress: RunProgress, incomplete: string | null): Condition {
  const { state, active } = progress;
  if (hasNothingLeft(progress)) return incomplete ? 'incomplete' : 'done';
  if (state !== 'active') return state;
  return active ? 'running' : 'stopped';
}

/** The role under which workers serve a task. */
export function roleFor(stage: string): string {
  return stage.startsWith(taskName('')) ? roleOf(agentOf({ stage })) : stage;
}

/** The judge has no task for a row until its voters are done, and the slowest of them has at least this many left. */
function rowsBeforeJudge(setup: Setup, progress: RunProgress): number {
  const voters = agentsOfKind(setup, 'voter').map((voter) => rowsBefore(taskName(voter), progress));
  const own = progress.queues.find(({ stage }) => stage === taskName(JUDGE));
  return Math.max(...voters) + (own ? own.waiting + own.failed : 0);
}

function stageStatus(
  stage: string,
  setup: Setup,
  progress: RunProgress,
  live: LiveWorker[],
): z.infer<typeof StageStatus> {
  const queue = progress.queues.find((each) => each.stage === stage);
  const workers = live.filter((worker) =>
    queue ? worker.queue === queue.queue : worker.stage === roleFor(stage),
  );
  // Added agents share a queue, and so its rate.
  const sharing = progress.queues.filter((each) => each.queue === queue?.queue).length || 1;
  const rate = workers.reduce((sum, worker) => sum + worker.rate, 0) / sharing;
  const left = stage === taskName(JUDGE) ? rowsBeforeJudge(setup, progress) : rowsBefore(stage, progress);
  const { tasks } = stageOf(stage) as AnyStage;
  const { waiting = 0, running = 0, failed = 0 } = queue ?? {};
  const areRows = !('areRows' in tasks) || tasks.areRows;
  // Rows that are still in an earlier stage will meet it too.
  const isAhead =
    areRows && left > 0 && !hasNothingLeft(progress) && workers.every((worker) => worker.outage);
  const outage = waiting > 0 ? (queue?.outage ?? null) : (isAhead && workers[0]?.outage) || null;
  return {
    stage,
    done: areRows ? progress.found - progress.excluded - left : null,
    waiting: progress.state === 'cancelled' ? 0 : waiting,
    running,
    failed,
    workers: new Set(workers.map((worker) => worker.host)).size,
    per_second: rate,
    seconds_left:
      progress.active && !hasNothingLeft(progress) && !outage && rate > 0 && left > failed
        ? Math.ceil((left - failed) / rate)
        : null,
    outage,
  };
}
