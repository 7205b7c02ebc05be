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
import { WindowTally } from '../../../core/report/window-statements.ts';
import type { Queries } from '../../../db/database.ts';
import { giveWindows } from '../../../db/results/row-windows.ts';
import type { RunRow } from '../../../db/results/run-rows.ts';
import type { Run } from '../../../db/runs/runs.ts';
import type { PriceBook } from '../../../workers/price-files/read-prices.ts';

/** How a study's windows depart from those that its run keeps. */
interface WindowsView {
  /** For its folder. Null where the run's own windows are all there, with their own numbers. */
  name: string | null;
  /** The target is a window, and is measured by another model than the run's. */
  changesTarget: boolean;
  notices: string[];
}

/** Gives the rows their windows, from their runs' daily returns. `prices` hold over those, for this study alone. */
export async function measureWindows(
  db: Queries,
  runs: Run[],
  rows: RunRow[],
  plan: WindowPlan,
  prices: PriceBook | undefined,
): Promise<void> {
  const byRun = new Map(runs.map(({ name }): [string, RunRow[]] => [name, []]));
  for (const row of rows) byRun.get(row.run)?.push(row);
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
  if (!plan) {
    const notices = given.abnormal
      ? ['--abnormal and --factors apply to windows, and there are none; add --windows.']
      : [];
    return { name: null, changesTarget: false, notices };
  }
  const names = plan.windows.map(windowName);
  const remodelled = modelKey(stored) !== modelKey(chosen);
  const replaces = own && (remodelled || own.windows.some((window) => !names.includes(windowName(window))));
  const changesTarget = remodelled && !isDayTarget(given.target);
  return {
    name: replaces ? `${names.join('-').slice(0, 60)}-${modelKey(chosen)}` : null,
    changesTarget,
    notices: changesTarget
      ? [
          "Chosen after the run: another model of the target's abnormal returns. If the results played a part in that, the verdict is exploratory too.",
        ]
      : [],
  };
}
