import type { Logger } from 'pino';
import { rootCauseOf } from '../../core/errors.ts';
import { agentOf, type Stage } from '../../core/stage.ts';
import { type Database, inTransaction, type Queries } from '../../db/database.ts';
import { dueAfterCommit, type NewTask, openTasks } from '../../db/queue/tasks.ts';
import { loadStandings, lockDisclosures, type RunStanding } from '../../db/runs/disclosures.ts';
import type { Specs } from '../../db/runs/setups.ts';
import { advance } from '../advance.ts';
import { agentPlans } from './agent-plans.ts';
import type { Broker } from './broker.ts';
import { AGGREGATE_QUEUE, finbertQueue, preprocessQueue } from './queue-names.ts';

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
type Change = (tx: Queries) => Promise<number[] | undefined> | Promise<void>;

/** As `advanceInRecord`, and enqueues the new tasks without waiting: the sweep finds any that are not. */
export async function commitAndAdvance(pipeline: Pipeline, known: number[], change: Change): Promise<void> {
  const { db, broker, log } = pipeline;
  const { subjects, opened } = await advanceInRecord(pipeline, known, change);
  dueAfterCommit(db, subjects, opened)
    .then((due) => broker.enqueue(due))
    .catch((error) => log.debug({ cause: rootCauseOf(error) }, 'enqueue left to the sweep'));
}

/** The one way that a disclosure moves on: in one transaction, lock it, apply `change` and open the tasks that are now possible. */
export function advanceInRecord(
  { db, specs }: Pick<Pipeline, 'db' | 'specs'>,
  known: number[],
  change: Change,
): Promise<{ subjects: number[]; opened: number[] }> {
  const subjects = [...known];
  return inTransaction(db, async (tx) => {
    await lockDisclosures(tx, known);
    const added = (await change(tx)) ?? [];
    await lockDisclosures(tx, added);
    subjects.push(...added);
    const next: NewTask[] = [];
    for (const standing of await loadStandings(tx, subjects)) {
      for (const stage of advance(standing)) next.push(await taskFor(tx, specs, standing, stage));
    }
    return { subjects, opened: await openTasks(tx, next) };
  });
}

async function taskFor(tx: Queries, specs: Specs, standing: RunStanding, stage: Stage): Promise<NewTask> {
  const task = {
    run: null,
    urgent: standing.live,
    subject: standing.disclosure,
    stage,
    spec: standing.setup,
    setup: standing.setup,
    cohort: null,
  };
  if (stage === 'aggregate') return { ...task, queue: AGGREGATE_QUEUE };
  if (stage === 'finbert') {
    const spec = standing.finbert as string;
    return { ...task, spec, queue: finbertQueue(await specs.finbert(tx, spec)) };
  }
  const setup = await specs.setup(tx, standing.setup);
  if (stage === 'preprocess') return { ...task, queue: preprocessQueue(setup.tokenizers) };
  const { queue, cohort } = agentPlans(setup)[agentOf(stage)];
  return { ...task, queue, cohort };
}
