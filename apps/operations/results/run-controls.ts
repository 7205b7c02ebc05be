import type { OwnColumns } from '../../../core/disclosure/disclosure.ts';
import { checkFeatures } from '../../../core/evaluation/extras.ts';
import { formatNewYork } from '../../../core/market/time.ts';
import type { Column } from '../../../core/report/columns.ts';
import { type Controls, type Join, joinControls, joinNotice } from '../../../core/report/controls.ts';
import { inputColumns } from '../../../core/report/own-columns.ts';
import type { Database } from '../../../db/database.ts';
import { loadAnalysis } from '../../../db/results/analyses.ts';
import type { RunRow } from '../../../db/results/run-rows.ts';
import { type Joinable, loadJoinable, storeControls } from '../../../db/runs/controls.ts';
import type { Run } from '../../../db/runs/runs.ts';

const KEY_COLUMNS: Column<Joinable>[] = [
  ['id', (row) => row.id],
  ['ticker', (row) => row.ticker],
  ['cik', (row) => row.cik],
  ['permno', (row) => row.permno],
  ['released_at', (row) => formatNewYork(row.releasedAt)],
];

/** Puts the controls among the rows' own columns, in place of any others. A copy of each row would take twice the memory. */
export function giveControls(controls: Controls, rows: Joinable[]): Join {
  for (const row of rows) if (row.controls) row.columns = withoutControls(row);
  const { join, cells } = joinControls(controls, [...KEY_COLUMNS, ...inputColumns(rows)], rows);
  for (const [at, row] of rows.entries()) {
    row.controls = cells[at] ?? null;
    if (row.controls) row.columns = row.columns ? { ...row.columns, ...row.controls } : row.controls;
  }
  return join;
}

function withoutControls({ columns, controls }: Joinable): OwnColumns | null {
  const own = Object.entries(columns ?? {}).filter(([name]) => !Object.hasOwn(controls ?? {}, name));
  return own.length > 0 ? Object.fromEntries(own) : null;
}

/** Makes them the run's own, unless they lack a feature that it reads. */
export async function keepControls(db: Database, run: Run, controls: Controls): Promise<void> {
  const rows = await loadJoinable(db, run.id);
  if (rows.length === 0) return;
  const join = giveControls(controls, rows);
  await checkFeatures((await loadAnalysis(db, run.analysis)).features ?? [], rows);
  await storeControls(db, run.id, join, rows);
}

/** Given `controls` stand in for those that the runs keep. The notices say how many rows have any. */
export function controlRows(runs: Run[], scored: RunRow[], controls: Controls | undefined): string[] {
  const cellsOf = (rows: RunRow[]): RunRow['controls'][] => rows.map((row) => row.controls);
  if (controls && scored.length > 0) return [joinNotice(giveControls(controls, scored), cellsOf(scored))];
  return runs.flatMap(({ name, controls: join }) => {
    const notice = join && joinNotice(join, cellsOf(scored.filter(({ run }) => run === name)));
    return notice ? `${runs.length > 1 ? `${name}: ` : ''}${notice}` : [];
  });
}
