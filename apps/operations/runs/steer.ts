import { counted } from '../../../core/report/numbers.ts';
import type { Database } from '../../../db/database.ts';
import { loadProgress } from '../../../db/runs/run-progress.ts';
import { type Run, setRunState } from '../../../db/runs/runs.ts';
import { openPriceTasks } from '../../../db/runs/unlabelled.ts';
import { retryRun } from './open-run.ts';
import { hasNothingLeft } from './status.ts';

export type Steering = 'pause' | 'resume' | 'cancel' | 'retry';

/** Gives a sentence on what changed. Nothing that is stored is removed, so even a cancelled run can be resumed. */
export async function steer(db: Database, run: Run, action: Steering): Promise<string> {
  if (action === 'pause' || action === 'cancel') {
    const state = action === 'pause' ? 'paused' : 'cancelled';
    if (run.state === 'cancelled') return `${run.name} is already cancelled; resuming it would go on.`;
    if (hasNothingLeft(await loadProgress(db, run)))
      return `${run.name} has nothing left to do, so nothing was changed.`;
    await setRunState(db, run.id, state);
    return `${run.name} is ${state}. No new call will begin, and those in flight will be stored.`;
  }
  const goesOn = action === 'resume' || run.state === 'active' || run.halted !== null;
  if (goesOn) await setRunState(db, run.id, 'active');
  const asked = await openPriceTasks(db, { run: run.id });
  if (action === 'resume') return `${run.name} is resumed.`;
  const { tasks, rows } = await retryRun(db, run);
  const judgments = rows > 0 ? `, the missing judgments of ${counted(rows, 'row')} asked for` : '';
  const prices = asked > 0 ? `, and the missing prices of ${counted(asked, 'ticker')} asked for` : '';
  const held = goesOn ? '' : ' once it is resumed';
  return `${counted(tasks, 'failed task')} of ${run.name} will be tried again${judgments}${prices}${held}.`;
}
