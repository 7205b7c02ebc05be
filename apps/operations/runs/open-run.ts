import { chunksOf } from '../../../core/collections.ts';
import { hashOfValue } from '../../../core/hash.ts';
import type { Setup } from '../../../core/setup.ts';
import type { Database, Queries } from '../../../db/database.ts';
import { retryFailedOfRun, withdrawTasks } from '../../../db/queue/tasks.ts';
import { dropProvisional, findProvisional, findUnexplained } from '../../../db/results/judgments.ts';
import { dropMembers } from '../../../db/runs/members.ts';
import { openPriceTasks } from '../../../db/runs/missing-returns.ts';
import { findRun, findSameRun, type NewRun, openRun, type Run, requestFit } from '../../../db/runs/runs.ts';
import { Specs, storeSpec } from '../../../db/runs/setups.ts';
import { chargeProbesTo } from '../../../db/spending/ledger.ts';
import { storePayment } from '../../../db/spending/limits.ts';
import { advanceInRecord } from '../../../workers/advance.ts';
import type { ProbeAccount } from '../../../workers/clients/llm/meter.ts';
import type { Pipeline } from '../../../workers/queue/runner.ts';
import { aggregate } from '../../../workers/stages/aggregate/stage.ts';
import type { PaymentSettings } from '../../runtime/settings/spending.ts';
import type { Frozen } from '../models/choose-models.ts';
import { priceSetup } from './spending.ts';
import { hasNothingLeft, progressOf } from './status.ts';

const ROWS_PER_COMMIT = 500;
const EARLIER_VERSION =
  'An earlier version of Tribunal began this run, and the rows that it read and cleaned stay as they were. To have them read anew, give the run another name.';

/** Rows to score, wherever they come from. */
export interface Rows {
  /** A hash of all that decides them. */
  inputs: string;
  /** The same, as earlier versions of Tribunal worked it out. */
  earlierInputs?: string[] | undefined;
  /** Makes them members of the run. It is called again when the run is resumed. */
  load(run: Run): Promise<void>;
}

export type RunRequest = Rows &
  Pick<
    NewRun,
    'kind' | 'name' | 'target' | 'pricing' | 'notices' | 'aggregator' | 'request' | 'rationales' | 'analysis'
  > & { payment?: PaymentSettings & { probes?: ProbeAccount } };

/** Opens the request's run, or resumes it with new tries for what failed. */
export async function openRequested(
  db: Database,
  frozen: Frozen,
  request: RunRequest,
  attended: boolean,
): Promise<Run> {
  const { load: _, earlierInputs: __, payment, ...facts } = request;
  if (payment) await priceSetup(db, frozen.setup, payment);
  const current = {
    ...facts,
    attended,
    setup: await storeSpec(db, frozen.setup),
    finbert: frozen.finbert && (await storeSpec(db, frozen.finbert)),
    whyNoFinbert: frozen.whyNoFinbert,
  };
  const wanted = { ...current, ...(await earlierVersionOf(db, current, frozen.setup, request)) };
  const applyPayment = async ({ id }: Run): Promise<void> => {
    const { maxCost, batch = false, batchTokens = null } = payment ?? {};
    if (payment) await storePayment(db, id, { maxCost, batch, batchTokens });
  };
  // Workers take up a resumed run at once, while a new one has no task yet.
  const resumed = await findSameRun(db, wanted);
  if (resumed) await applyPayment(resumed);
  const run = await openRun(db, wanted);
  if (!resumed) await applyPayment(run);
  if (payment?.probes) await chargeProbesTo(db, payment.probes.meter, run.id);
  await askAgain(db, run);
  return run;
}

/**
 * What makes the request resume the run that an earlier version opened for it, if that is unfinished or holds its name.
 * Any other is read and cleaned anew as a run of its own, which pays only for the texts that have changed.
 */
async function earlierVersionOf(
  db: Database,
  current: NewRun,
  setup: Setup,
  request: RunRequest,
): Promise<Partial<NewRun>> {
  const setups = Array.from({ length: setup.cleaner }, (_, back) =>
    hashOfValue({ ...setup, cleaner: setup.cleaner - back }),
  );
  const versions = [request.inputs, ...(request.earlierInputs ?? [])].flatMap((inputs) =>
    setups.map((hash) => ({ inputs, setup: hash })),
  );
  for (const [back, version] of versions.entries()) {
    const run = await findSameRun(db, { ...current, ...version });
    if (!run) continue;
    if (back === 0) break;
    if (request.name === undefined && hasNothingLeft(await progressOf(db, run))) return { repeats: run };
    // Another reader may find other rows, so an import that was cut short begins again.
    if (!run.imported && version.inputs !== request.inputs) await dropMembers(db, run.id);
    return { ...version, notices: [...new Set([...run.notices, EARLIER_VERSION])] };
  }
  return {};
}

/** Loads the rows, and asks again for each return and rationale that is missing. Gives the run as it then is. */
export async function loadRequested(pipeline: Pipeline, run: Run, request: RunRequest): Promise<Run> {
  const { db } = pipeline;
  await request.load(run);
  if (run.rationales) await reopen(db, await findUnexplained(db, run), async () => {});
  if (run.pricing) await openPriceTasks(db, { run: run.id });
  await requestFit(db, run.id);
  return findRun(db, run.name);
}

/**
 * Gives new tries to the run's failed tasks, and asks again where a judgment is provisional. Says how many of each.
 * A judgment that another run shares would change that run too, so it stays unless that one is named `alongside`.
 */
export async function askAgain(
  db: Database,
  run: Run,
  alongside: string[] = [],
): Promise<{ tasks: number; rows: number; unnamed: string[] }> {
  const provisional = await findProvisional(db, run);
  const free = provisional.flatMap(({ disclosure, sharedWith }) =>
    sharedWith.every((name) => alongside.includes(name)) ? disclosure : [],
  );
  await reopen(db, free, async (tx, batch) => {
    await dropProvisional(tx, run.setup, batch);
    await withdrawTasks(tx, { stage: aggregate.role, spec: run.setup }, batch);
  });
  const sharers = new Set(provisional.flatMap(({ sharedWith }) => sharedWith));
  const unnamed = [...sharers].filter((name) => !alongside.includes(name));
  return { tasks: await retryFailedOfRun(db, run), rows: free.length, unnamed };
}

/** Opens whatever tasks these disclosures lack after the change. */
async function reopen(
  db: Database,
  disclosures: number[],
  change: (tx: Queries, batch: number[]) => Promise<void>,
): Promise<void> {
  const specs = new Specs();
  for (const batch of chunksOf(disclosures, ROWS_PER_COMMIT))
    await advanceInRecord({ db, specs }, batch, (tx) => change(tx, batch));
}
