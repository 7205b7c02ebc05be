import { rootCauseOf } from '../core/errors.ts';
import { inTransaction, type Queries } from '../db/database.ts';
import { dueAfterCommit, type NewTask, openTasks } from '../db/queue/tasks.ts';
import { loadStored, lockDisclosures } from '../db/runs/disclosures.ts';
import type { Specs } from '../db/runs/setups.ts';
import { type AnyStage, STAGE_ORDER, stageOf } from './pipeline.ts';
import type { Change, Pipeline } from './queue/runner.ts';

const ABOUT_DISCLOSURES = [...STAGE_ORDER].flatMap(([stage, needs]) =>
  'stored' in stage.tasks ? { stage, needs, ...stage.tasks } : [],
);

/** As `advanceInRecord`, and enqueues the new tasks without waiting: the sweep finds any that are not. */
export async function commitAndAdvance(pipeline: Pipeline, known: number[], change: Change): Promise<void> {
  const { db, broker, log } = pipeline;
  const { subjects, opened } = await advanceInRecord(pipeline, known, change);
  dueAfterCommit(db, subjects, opened)
    .then((due) => broker.enqueue(due, (name) => stageOf(name)?.tasksPerJob))
    .catch((error) => log.debug({ cause: rootCauseOf(error) }, 'enqueue left to the sweep'));
}

/**
 * The one way that a disclosure moves on: in one transaction, lock it, apply `change` and open the tasks that are now
 * possible. So a crash can never leave a result stored and its next task unopened.
 */
export function advanceInRecord(
  { db, specs }: Pick<Pipeline, 'db' | 'specs'>,
  known: number[],
  change: Change,
): Promise<{ subjects: number[]; opened: number[] }> {
  return inTransaction(db, async (tx) => {
    await lockDisclosures(tx, known);
    const added = (await change(tx)) ?? [];
    await lockDisclosures(tx, added);
    const subjects = [...known, ...added];
    return { subjects, opened: await openTasks(tx, await nextTasks(tx, specs, subjects)) };
  });
}

async function nextTasks(tx: Queries, specs: Specs, disclosures: number[]): Promise<NewTask[]> {
  const next: NewTask[] = [];
  const expressions = ABOUT_DISCLOSURES.map(({ stored }) => stored);
  for (const { disclosure, setup, finbert, live, stored } of await loadStored(tx, disclosures, expressions)) {
    const wanted = {
      setup: await specs.setup(tx, setup),
      finbert: finbert === null ? null : { hash: finbert, spec: await specs.finbert(tx, finbert) },
    };
    const unfinished = new Set<AnyStage>();
    for (const [at, { stage, needs, missing }] of ABOUT_DISCLOSURES.entries()) {
      const mustWait = needs.some((needed) => unfinished.has(needed));
      const due = mustWait ? [] : missing(stored[at] as never, wanted);
      if (mustWait || due.length > 0) unfinished.add(stage);
      for (const { name, queue, spec = setup, cohort = null } of due)
        next.push({ run: null, subject: disclosure, stage: name, queue, spec, setup, cohort, urgent: live });
    }
  }
  return next;
}
