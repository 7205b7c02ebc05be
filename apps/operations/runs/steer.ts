import { InputError } from '../../../core/errors.ts';
import { counted } from '../../../core/report/numbers.ts';
import { exactDollars } from '../../../core/spending.ts';
import type { Database } from '../../../db/database.ts';
import { listRounds, type RoundStatus } from '../../../db/live/rounds.ts';
import { listLiveWorkers } from '../../../db/queue/workers.ts';
import { listSharers } from '../../../db/runs/left-out.ts';
import { openPriceTasks } from '../../../db/runs/missing-returns.ts';
import { findRun, listRuns, type Run, requestFit, setRunState } from '../../../db/runs/runs.ts';
import { askAgain } from './open-run.ts';
import { type LimitedSpending, limitRun, spendingOf, spendingToday } from './spending.ts';
import {
  hasNothingLeft,
  progressOf,
  type RunStatus,
  statusOf,
  type WorkerStatus,
  workerStatus,
} from './status.ts';

export type Steering = 'pause' | 'resume' | 'cancel' | 'retry';

interface SteeringOptions {
  /** A new limit, for `resume`. */
  maxCost?: number | 'none' | undefined;
  /** The other runs that the same command names. */
  alongside?: string[];
  /** Lists the run's filings again, for a caller that can reach EDGAR. Gives the gaps that remain. */
  listAgain?: (run: Run) => Promise<string[] | null>;
}

/** Users read this as JSON. */
export type Overview = {
  runs: RunStatus[];
  rounds: RoundStatus[];
  workers: WorkerStatus[];
  today: LimitedSpending;
};

function findRuns(db: Database, names: string[]): Promise<Run[]> {
  return Promise.all(names.map((name) => findRun(db, name)));
}

/** With no names, that many of the latest runs and rounds; null is all. */
export async function overviewOf(db: Database, names: string[], latest: number | null): Promise<Overview> {
  const live = await listLiveWorkers(db, { orStarting: true });
  const runs = await (names.length > 0 ? findRuns(db, names) : listRuns(db, latest));
  return {
    runs: await Promise.all(runs.map((run) => statusOf(db, run, live))),
    rounds: names.length > 0 ? [] : await listRounds(db, latest),
    workers: live.map(workerStatus),
    today: await spendingToday(db),
  };
}

/** Changes nothing unless every name is known. */
export async function steerNamed(
  db: Database,
  names: string[],
  action: Steering,
  { maxCost, listAgain }: SteeringOptions = {},
): Promise<{ changes: string[]; lacksWorkers: boolean }> {
  const changes: string[] = [];
  for (const run of await findRuns(db, names))
    changes.push(await steer(db, run, action, { maxCost, listAgain, alongside: names }));
  const needsWorkers = action === 'resume' || action === 'retry';
  return { changes, lacksWorkers: needsWorkers && (await listLiveWorkers(db)).length === 0 };
}

/** Gives a sentence on what changed. Nothing that is stored is removed, so even a cancelled run can be resumed. */
export async function steer(
  db: Database,
  run: Run,
  action: Steering,
  { maxCost, alongside = [], listAgain }: SteeringOptions = {},
): Promise<string> {
  if (maxCost !== undefined && action !== 'resume') throw new InputError('only `resume` takes a new limit.');
  if (maxCost !== undefined) await limitRun(db, run, maxCost);
  if (action === 'pause' || action === 'cancel') {
    const state = action === 'pause' ? 'paused' : 'cancelled';
    if (run.state === 'cancelled') return `${run.name} is already cancelled; resuming it would go on.`;
    if (hasNothingLeft(await progressOf(db, run)))
      return `${run.name} has nothing left to do, so nothing was changed.`;
    await setRunState(db, run.id, state);
    const sharers = (await listSharers(db, run)).map(({ name }) => name);
    const calls =
      sharers.length > 0
        ? `Its calls go on only for the rows that it shares with ${sharers.join(', ')}`
        : 'No new call will begin';
    return `${run.name} is ${state}. ${calls}, and those in flight will be stored.`;
  }
  const goesOn = action === 'resume' || run.state === 'active' || run.halted !== null;
  if (goesOn) await setRunState(db, run.id, 'active');
  const listed = action === 'retry' && run.gaps.length > 0 ? aboutListing(await listAgain?.(run)) : '';
  const asked = await openPriceTasks(db, { run: run.id });
  if (action === 'resume') return `${run.name} is resumed.${await aboutLimit(db, run)}`;
  const { tasks, rows, unnamed } = await askAgain(db, run, alongside);
  await requestFit(db, run.id);
  const judgments = rows > 0 ? `, the missing judgments of ${counted(rows, 'row')} asked for` : '';
  const prices = asked > 0 ? `, and the missing prices of ${counted(asked, 'ticker')} asked for` : '';
  const held = goesOn ? '' : ' once it is resumed';
  const shared =
    unnamed.length > 0
      ? ` Some missing judgments are shared with other runs, which would change too: \`tribunal retry ${[run.name, ...unnamed].join(' ')}\` asks for those.`
      : '';
  if (listed && tasks + rows + asked === 0) return `${listed}${shared}`.trim();
  return `${counted(tasks, 'failed task')} of ${run.name} will be tried again${judgments}${prices}${held}.${listed}${shared}`;
}

function aboutListing(gaps: string[] | null | undefined): string {
  if (!gaps) return ' Some filings were never listed: submit the same backfill again to list them.';
  return gaps.length > 0
    ? ` The list of filings is still incomplete. ${gaps[0]}`
    : ' Every filing is now listed.';
}

async function aboutLimit(db: Database, run: Run): Promise<string> {
  const { limit, dollars } = await spendingOf(db, run);
  if (limit === null) return '';
  return ` It has spent ${exactDollars(dollars ?? 0)}, and pauses before its limit of ${exactDollars(limit)}.`;
}
