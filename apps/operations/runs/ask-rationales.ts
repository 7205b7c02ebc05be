import { InputError } from '../../../core/errors.ts';
import { memberOf } from '../../../core/panel/panel.ts';
import { agentsOf } from '../../../core/setup.ts';
import type { Queries } from '../../../db/database.ts';
import { openTasks, retryFailedOfDisclosures } from '../../../db/queue/tasks.ts';
import { listLiveWorkers } from '../../../db/queue/workers.ts';
import {
  loadMissingRationales,
  type MissingRationales,
  wantRationales,
} from '../../../db/results/rationales.ts';
import type { RunRow } from '../../../db/results/run-rows.ts';
import { type Run, setRunState } from '../../../db/runs/runs.ts';
import { commitAndAdvance } from '../../../workers/advance.ts';
import type { Pipeline } from '../../../workers/queue/runner.ts';
import { agentTask } from '../../../workers/stages/agent/stage.ts';
import { hasNothingLeft, progressOf } from './status.ts';

/**
 * Has the agents asked again about one row, for the rationales that its run went without. The calls are the run's, in
 * the ledger and under its limit. The stored labels and probabilities stand, and asking twice adds no call.
 */
export async function askRationales(
  pipeline: Pipeline,
  run: Run,
  { position, disclosure }: RunRow,
): Promise<void> {
  const { db, specs } = pipeline;
  const { agents } = await loadMissingRationales(db, run, position);
  if (agents.length === 0) return;
  const obstacle = await whyUnasked(pipeline, run, { agents });
  if (obstacle) throw new InputError(obstacle);
  const setup = await specs.setup(db, run.setup);
  await commitAndAdvance(pipeline, [disclosure], async (tx) => {
    await wantRationales(tx, run, position);
    await retryFailedOfDisclosures(tx, run.id, [disclosure]);
    await leaveToWorkers(tx, run);
    // Read again under the disclosure's lock. Somebody waits for these, so they go ahead of any backlog.
    const lacking = (await loadMissingRationales(tx, run, position)).agents.map(({ agent }) => agent);
    const shared = { run: null, subject: disclosure, spec: run.setup, setup: run.setup, urgent: true };
    const due = agentsOf(setup).flatMap((agent) => (lacking.includes(agent) ? agentTask(setup, agent) : []));
    await openTasks(
      tx,
      due.map(({ name, queue, cohort = null }) => ({ ...shared, stage: name, queue, cohort })),
    );
  });
}

/** Why nobody would answer now. */
export async function whyUnasked(
  { db, specs }: Pipeline,
  run: Run,
  { agents }: Pick<MissingRationales, 'agents'>,
): Promise<string | null> {
  if (run.state !== 'active')
    return `the run ${run.name} is ${run.state}, so nothing is asked for it; resume it first.`;
  const setup = await specs.setup(db, run.setup);
  const served = new Set((await listLiveWorkers(db)).map(({ queue }) => queue));
  const unserved = agents.find(({ agent }) => !served.has(agentTask(setup, agent).queue));
  if (!unserved) return null;
  const { name } = memberOf(setup.agents, unserved.agent).model;
  return `no worker serves ${name}, which gave these labels; start the server or a worker with that model.`;
}

/** Workers take no task of a run whose command has ended. Freeing an unfinished one would also pay for all its other rows. */
async function leaveToWorkers(tx: Queries, run: Run): Promise<void> {
  if (run.attendedUntil === null) return;
  const progress = await progressOf(tx, run);
  if (hasNothingLeft(progress)) await setRunState(tx, run.id, 'active');
  else if (!progress.active)
    throw new InputError(`the run ${run.name} was stopped with work left; resume it first.`);
}
