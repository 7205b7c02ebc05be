import { existsSync } from 'node:fs';
import { InputError } from '../../../core/errors.ts';
import {
  type ComparedSide,
  type Comparison,
  compareMany,
  compareSetups,
  MOST_SIDES,
} from '../../../core/evaluation/compare.ts';
import type { Subsample } from '../../../core/evaluation/subsample.ts';
import { returnFor } from '../../../core/evaluation/targets.ts';
import { windowName } from '../../../core/market/event-windows.ts';
import { isDayTarget, type Target } from '../../../core/market/target.ts';
import type { Database } from '../../../db/database.ts';
import type { SubsampleSettings } from '../../runtime/settings/results.ts';
import { chooseFileRows } from './read-judgments.ts';

type ChosenSide = ComparedSide & Pick<Subsample, 'subsample'>;
type Choice = { target?: Target | undefined } & Pick<SubsampleSettings, 'where'>;

/** Opens the record, which only a run's name needs. */
type InRecord = (work: (db: Database) => Promise<ChosenSide>) => Promise<ChosenSide>;

/**
 * Each name is a results folder, a judgments file, or else a run in the record. No model is called.
 * `where` chooses among the first's rows, and so among those that all share.
 */
export async function compareNamed(
  names: string[],
  { target, where }: Choice,
  inRecord: InRecord,
): Promise<Comparison> {
  if (names.length > MOST_SIDES) throw new InputError(`compare takes at most ${MOST_SIDES} sides.`);
  const sides: ChosenSide[] = [];
  for (const name of names) {
    const choice = sides.length === 0 ? { target, where } : { target };
    const isFile = existsSync(name) || /[/\\]|\.csv$/i.test(name);
    sides.push(await (isFile ? fileSide(name, choice) : inRecord((db) => runSide(db, name, choice))));
  }
  const [a, b] = sides as [ChosenSide, ChosenSide];
  const comparison = sides.length > 2 ? compareMany(sides) : compareSetups(a, b);
  return a.subsample ? { ...comparison, subsample: a.subsample } : comparison;
}

async function fileSide(name: string, { target, where }: Choice): Promise<ChosenSide> {
  const { rows, describe } = await chooseFileRows(name, { where }, ['id']);
  if (!target || (rows[0]?.window && windowName(rows[0].window) === target))
    return { name, rows, ...describe() };
  if (!isDayTarget(target))
    throw new InputError(
      `${name} has another target; write one for ${target} with \`tribunal report --target ${target}\`.`,
    );
  if (!rows[0]?.outcomes?.[target])
    throw new InputError(`${name} has no column "${target}_return"; leave out --target to use its "return".`);
  const returnOf = returnFor(target);
  const retargeted = rows.map((row) => (row.ownReturn ? row : { ...row, ...returnOf(row) }));
  return { name, rows: retargeted, ...describe() };
}

async function runSide(db: Database, name: string, { target, where }: Choice): Promise<ChosenSide> {
  const { findRun } = await import('../../../db/runs/runs.ts');
  const { readStudyInput } = await import('./study-input.ts');
  const run = await findRun(db, name);
  const { rows, describe } = await readStudyInput(db, [run], { target: target ?? run.target, where });
  return { name, rows, ...describe() };
}
