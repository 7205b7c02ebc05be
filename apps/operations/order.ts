import type { Database, Queries } from '../../db/database.ts';
import { dropProvisional, findProvisional, findUnexplained } from '../../db/judgments.ts';
import { findRun, type NewRun, openRun, type Run } from '../../db/runs.ts';
import { Specs, storeFinbert, storeSetup } from '../../db/setups.ts';
import { retryFailedTasks } from '../../db/tasks.ts';
import { openPriceTasks } from '../../db/unlabelled.ts';
import { advanceInRecord, type Pipeline } from '../../workers/queue/next-tasks.ts';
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
  await retryRun(db, run);
  return run;
}

/** Loads the rows, and asks again for each return and rationale that is missing. Gives the run as it then is. */
export async function fillOrder(pipeline: Pipeline, run: Run, order: Order): Promise<Run> {
  const { db } = pipeline;
  await order.load(run);
  if (run.rationales) await reopen(db, await findUnexplained(db, run), async () => {});
  if (run.pricing) await openPriceTasks(db, { run: run.id });
  return findRun(db, run.name);
}

/** Gives new tries to the run's failed tasks, and asks again where a judgment is provisional. Says how many of each. */
export async function retryRun(db: Database, run: Run): Promise<{ tasks: number; rows: number }> {
  const provisional = await findProvisional(db, run);
  await reopen(db, provisional, (tx, batch) => dropProvisional(tx, run.setup, batch));
  return { tasks: await retryFailedTasks(db, run), rows: provisional.length };
}

/** Opens whatever tasks these disclosures lack after the change. */
async function reopen(
  db: Database,
  disclosures: number[],
  change: (tx: Queries, batch: number[]) => Promise<void>,
): Promise<void> {
  const specs = new Specs();
  for (let start = 0; start < disclosures.length; start += ROWS_PER_COMMIT) {
    const batch = disclosures.slice(start, start + ROWS_PER_COMMIT);
    await advanceInRecord({ db, specs }, batch, (tx) => change(tx, batch));
  }
}
