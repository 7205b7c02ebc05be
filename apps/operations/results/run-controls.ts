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

/** The rows with the controls among their own columns. */
export function withControls<Row extends Joinable>(
  controls: Controls,
  rows: Row[],
): { join: Join; rows: (Row & { controls: OwnColumns | null })[] } {
  const { join, cells } = joinControls(controls, [...KEY_COLUMNS, ...inputColumns(rows)], rows);
  return {
    join,
    rows: rows.map((row, at) => ({
      ...row,
      controls: cells[at] ?? null,
      columns: { ...row.columns, ...cells[at] },
    })),
  };
}

/** Makes them the run's own, unless they lack a feature that it reads. */
export async function keepControls(db: Database, run: Run, controls: Controls): Promise<void> {
  const members = await loadJoinable(db, run.id);
  if (members.length === 0) return;
  const { join, rows } = withControls(controls, members);
  await checkFeatures((await loadAnalysis(db, run.analysis)).features ?? [], rows);
  await storeControls(
    db,
    run.id,
    join,
    rows.map(({ position, controls }) => ({ position, controls })),
  );
}

/** Given `controls` stand in for those that the runs keep. The notices say how many rows have any. */
export function controlledRows(
  runs: Run[],
  scored: RunRow[],
  controls: Controls | undefined,
): { rows: RunRow[]; notices: string[] } {
  const noticeOf = (join: Join, rows: RunRow[]): string =>
    joinNotice(
      join,
      rows.map((row) => row.controls),
    );
  if (controls && scored.length > 0) {
    const { join, rows } = withControls(controls, scored.map(withoutControls));
    return { rows, notices: [noticeOf(join, rows)] };
  }
  const notices = runs.flatMap(({ name, controls: join }) => {
    const own = scored.filter(({ run }) => run === name);
    return join ? `${runs.length > 1 ? `${name}: ` : ''}${noticeOf(join, own)}` : [];
  });
  return { rows: scored, notices };
}

function withoutControls(row: RunRow): RunRow {
  const own = Object.entries(row.columns ?? {}).filter(([name]) => !Object.hasOwn(row.controls ?? {}, name));
  return { ...row, columns: Object.fromEntries(own) };
}
