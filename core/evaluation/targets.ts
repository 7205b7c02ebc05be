import { TARGETS, type Target } from '../market/target.ts';
import { noFinding } from './estimate.ts';
import type { JudgedRow } from './scored-row.ts';
import { type ReturnOf, splitByDate } from './split.ts';
import { resultOf, type Trial, type TrialResult, trialOf } from './trial.ts';

export type TargetForm = Target | `${Target}_abnormal`;
export const TARGET_FORMS = TARGETS.flatMap((target): TargetForm[] => [target, `${target}_abnormal`]);

export interface TargetResult extends TrialResult {
  /** The rows that have this return, in all three parts. */
  labelled: number;
}

/** A return that a row brought itself has an unknown window, so it counts for no named target. */
export function returnFor(target: Target, abnormal = false): ReturnOf {
  return ({ outcomes, ownReturn }) => {
    const { date = null, value = null, benchmark = null } = (!ownReturn && outcomes?.[target]) || {};
    if (!abnormal) return { returnDate: date, return: value };
    return { returnDate: date, return: value === null || benchmark === null ? null : value - benchmark };
  };
}

/** Each form of each target, with a split and a fit of its own. The portfolio needs the tradable one again. */
export function compareTargets(
  rows: JudgedRow[],
  main: Trial,
): {
  results: Record<TargetForm, TargetResult>;
  tradable: Trial;
} {
  const trialFor = (target: Target, abnormal: boolean): Trial => {
    const returnOf = returnFor(target, abnormal);
    const isMain = rows.every((row) => {
      const { returnDate, return: value } = returnOf(row);
      return returnDate === row.returnDate && value === row.return;
    });
    return isMain ? main : trialOf(splitByDate(rows, returnOf));
  };
  const tradable = trialFor('tradable', false);
  const results = {} as Record<TargetForm, TargetResult>;
  for (const target of TARGETS) {
    const plain = target === 'tradable' ? tradable : trialFor(target, false);
    results[target] = targetResult(plain, 'No row has this return from prices.');
    results[`${target}_abnormal`] = targetResult(
      trialFor(target, true),
      "No row has this return and a benchmark's.",
    );
  }
  return { results, tradable };
}

function targetResult(trial: Trial, whenEmpty: string): TargetResult {
  const { train, dev, test } = trial.split;
  const labelled = train.length + dev.length + test.length;
  return { labelled, ...(labelled > 0 ? resultOf(trial) : { method: null, ...noFinding(0, whenEmpty) }) };
}
