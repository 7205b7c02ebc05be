import { groupBy } from '../../../core/collections.ts';
import type { RowWindows } from '../../../core/market/abnormal-returns.ts';
import {
  modelKey,
  planOf,
  type WindowChoice,
  type WindowPlan,
  windowName,
} from '../../../core/market/event-windows.ts';
import { isDayTarget, type Target } from '../../../core/market/target.ts';
import type { WindowFacts } from '../../../core/report/run-facts.ts';
import { afterTheRun } from '../../../core/report/verdict-statements.ts';
import { WindowTally } from '../../../core/report/window-statements.ts';
import type { Queries } from '../../../db/database.ts';
import { giveWindows } from '../../../db/results/row-windows.ts';
import type { RunRow } from '../../../db/results/run-rows.ts';
import type { Run } from '../../../db/runs/runs.ts';
import type { PriceBook } from '../../../workers/price-files/read-prices.ts';

const NO_WINDOWS = '--abnormal and --factors apply to windows, and there are none; add --windows.';

/** How a study's windows depart from those that its run keeps. */
interface WindowsView {
  /** For its folder. Null where the run's own windows are all there, with their own numbers. */
  name: string | null;
  /** The target is a window, and is measured by another model than the run's. */
  changesTarget: boolean;
  notice: string | null;
}

/** Gives the rows their windows, from their runs' daily returns. `prices` hold over those, for this study alone. */
export async function measureWindows(
  db: Queries,
  runs: Run[],
  rows: RunRow[],
  plan: WindowPlan,
  prices: PriceBook | undefined,
): Promise<void> {
  const byRun = groupBy(rows, (row) => row.run);
  for (const { id, name } of runs) await giveWindows(db, id, byRun.get(name) ?? [], plan, prices?.dailyOf);
}

export function windowFactsOf(plan: WindowPlan, rows: RunRow[]): WindowFacts {
  const tally = new WindowTally(plan);
  for (const row of rows) tally.add(row.windows as RowWindows);
  return tally.facts;
}

/** `chosen` is what is `stored`, with what was `given` in its place. */
export function windowsView(
  stored: WindowChoice,
  chosen: WindowChoice,
  given: WindowChoice & { target: Target },
): WindowsView {
  const [own, plan] = [planOf(stored, given.target), planOf(chosen, given.target)];
  if (!plan) return { name: null, changesTarget: false, notice: given.abnormal ? NO_WINDOWS : null };
  const names = plan.windows.map(windowName);
  const remodelled = modelKey(stored) !== modelKey(chosen);
  const replaces = own && (remodelled || own.windows.some((window) => !names.includes(windowName(window))));
  const changesTarget = remodelled && !isDayTarget(given.target);
  return {
    name: replaces ? `${names.join('-').slice(0, 60)}-${modelKey(chosen)}` : null,
    changesTarget,
    notice: changesTarget ? afterTheRun("another model of the target's abnormal returns") : null,
  };
}
