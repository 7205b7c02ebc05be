import { existsSync } from 'node:fs';
import { InputError } from '../../../core/errors.ts';
import { compareSetups, type SetupComparison, type Side } from '../../../core/evaluation/compare.ts';
import { returnFor } from '../../../core/evaluation/targets.ts';
import { windowName } from '../../../core/market/event-windows.ts';
import { isDayTarget, type Target } from '../../../core/market/target.ts';
import type { Database } from '../../../db/database.ts';
import { readJudgments } from './read-judgments.ts';

/** Opens the record, which only a run's name needs. */
type InRecord = (work: (db: Database) => Promise<Side>) => Promise<Side>;

/** Each of the two is a results folder, a judgments file, or else a name in the record. No model is called. */
export async function compareNamed(
  a: string,
  b: string,
  target: Target | undefined,
  inRecord: InRecord,
): Promise<SetupComparison> {
  const side = (name: string): Promise<Side> =>
    existsSync(name) || /[/\\]|\.csv$/i.test(name)
      ? fileSide(name, target)
      : inRecord((db) => runSide(db, name, target));
  return compareSetups(await side(a), await side(b));
}

async function fileSide(name: string, target: Target | undefined): Promise<Side> {
  const { rows } = await readJudgments(name, {}, ['id']);
  if (!target || (rows[0]?.window && windowName(rows[0].window) === target)) return { name, rows };
  if (!isDayTarget(target))
    throw new InputError(
      `${name} has another target; write one for ${target} with \`tribunal report --target ${target}\`.`,
    );
  if (!rows[0]?.outcomes?.[target])
    throw new InputError(`${name} has no column "${target}_return"; leave out --target to use its "return".`);
  const returnOf = returnFor(target);
  return { name, rows: rows.map((row) => (row.ownReturn ? row : { ...row, ...returnOf(row) })) };
}

async function runSide(db: Database, name: string, target: Target | undefined): Promise<Side> {
  const { findRun } = await import('../../../db/runs/runs.ts');
  const { gatherRows } = await import('./gather-rows.ts');
  const { annotateRows, giveExtras } = await import('./analysis.ts');
  const { loadAnalysis } = await import('../../../db/results/analyses.ts');
  const { giveOwnWindows } = await import('../../../db/results/run-rows.ts');
  const run = await findRun(db, name);
  const { scored: rows } = await gatherRows(db, [run], { target: target ?? run.target });
  await giveOwnWindows(db, [run], rows);
  const analysis = await loadAnalysis(db, run.analysis);
  if (analysis.combines) await annotateRows(db, run.setup, rows, analysis);
  await giveExtras(rows, rows[0]?.roster ?? [], analysis);
  return { name, rows };
}
