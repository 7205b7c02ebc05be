import type { Database } from '../../db/database.ts';
import { findUnexplained } from '../../db/judgments.ts';
import { findRun, type NewRun, openRun, type Run } from '../../db/runs.ts';
import { storeFinbert, storeSetup } from '../../db/setups.ts';
import { retryFailedTasks } from '../../db/tasks.ts';
import { openPriceTasks } from '../../db/unlabelled.ts';
import { commitAndAdvance, type Pipeline } from '../../workers/queue/next-tasks.ts';
import type { Frozen } from './choose-models.ts';

const ROWS_PER_COMMIT = 500;

/** Rows to score, wherever they come from. */
export interface Rows {
  /** A hash of all that decides them. */
  inputs: string;
  /** Makes them members of the run. It is called again when the run is resumed. */
  load(run: Run): Promise<void>;
}

export type Order = Rows &
  Pick<
    NewRun,
    'kind' | 'name' | 'target' | 'pricing' | 'notices' | 'aggregator' | 'request' | 'rationales' | 'analysis'
  >;

/** Opens the order's run, or resumes it with new tries for what failed. */
export async function openOrder(db: Database, frozen: Frozen, order: Order, attended: boolean): Promise<Run> {
  const { load: _, ...facts } = order;
  const run = await openRun(db, {
    ...facts,
    attended,
    setup: await storeSetup(db, frozen.setup),
    finbert: frozen.finbert && (await storeFinbert(db, frozen.finbert)),
    whyNoFinbert: frozen.whyNoFinbert,
  });
  await retryFailedTasks(db, run);
  return run;
}

/** Loads the rows, and asks again for each return and rationale that is missing. Gives the run as it then is. */
export async function fillOrder(pipeline: Pipeline, run: Run, order: Order): Promise<Run> {
  const { db } = pipeline;
  await order.load(run);
  const unexplained = run.rationales ? await findUnexplained(db, run) : [];
  for (let start = 0; start < unexplained.length; start += ROWS_PER_COMMIT)
    await commitAndAdvance(pipeline, unexplained.slice(start, start + ROWS_PER_COMMIT), async () => {});
  if (run.pricing) await openPriceTasks(db, { run: run.id });
  return findRun(db, run.name);
}
