import { groupBy } from '../collections.ts';
import { type DayTarget, TARGETS } from '../market/target.ts';
import { type Finding, findingOf, noFinding } from './estimate.ts';
import type { JudgedRow } from './scored-row.ts';
import { countLabelled, labelledRows, type ReturnOf, splitByDate } from './split.ts';
import { resultOf, type Trial, type TrialResult, trialOf } from './trial.ts';

export type TargetForm = DayTarget | `${DayTarget}_abnormal`;
export const TARGET_FORMS = TARGETS.flatMap((target): TargetForm[] => [target, `${target}_abnormal`]);

export interface TargetResult extends TrialResult {
  /** The rows that have this return, in all three parts. */
  labelled: number;
}

/** A return that a row brought itself has an unknown window, so it counts for no named target. */
export function returnFor(target: DayTarget, abnormal = false): ReturnOf {
  return ({ outcomes, ownReturn }) => {
    const { date = null, value = null, benchmark = null } = (!ownReturn && outcomes?.[target]) || {};
    if (!abnormal) return { returnDate: date, return: value, window: undefined };
    const excess = value === null || benchmark === null ? null : value - benchmark;
    return { returnDate: date, return: excess, window: undefined };
  };
}

/** Each form of each target has a split and a fit of its own, unless its returns are the main trial's. */
export function trialFor(form: TargetForm, rows: JudgedRow[], main: Trial): Trial {
  const [target, abnormal] = form.split('_');
  const returnOf = returnFor(target as DayTarget, abnormal !== undefined);
  const isMain = rows.every((row) => {
    const { returnDate, return: value } = returnOf(row);
    return !row.window && returnDate === row.returnDate && value === row.return;
  });
  return isMain ? main : trialOf(splitByDate(rows, returnOf));
}

export function targetResult(form: TargetForm, trial: Trial): TargetResult {
  const whenEmpty = `No row has this return ${form.endsWith('_abnormal') ? "and a benchmark's" : 'from prices'}.`;
  const labelled = countLabelled(trial.split);
  return { labelled, ...(labelled > 0 ? resultOf(trial) : { method: null, ...noFinding(0, whenEmpty) }) };
}

/** Predictions that were stored before their return began, against what followed. Nothing is fitted here. */
export interface LiveResult extends Finding {
  target: DayTarget;
  /** `n` of them have a return so far. */
  predictions: number;
  from: string | null;
  to: string | null;
}

export function liveRecord(rows: JudgedRow[]): LiveResult[] {
  return TARGETS.flatMap((target) => {
    const made = rows.filter((row) => row.live?.target === target);
    if (made.length === 0) return [];
    const settled = labelledRows(made, returnFor(target));
    const calls = settled.map(({ position }) => made[position]?.live?.up === true);
    return {
      target,
      predictions: made.length,
      from: settled[0]?.returnDate ?? null,
      to: settled.at(-1)?.returnDate ?? null,
      ...findingOf(settled, calls, 'settled prediction'),
    };
  });
}

/** A corrected text, or a second aggregator's view of it, is one more prediction of the same return. Only the first counts. */
export function firstPredictions<Made extends Pick<JudgedRow, 'id' | 'ticker'>>(
  inOrder: Made[],
  returnDateOf: (made: Made) => string | null,
): Made[] {
  const ofOneReturn = groupBy(inOrder, (made) => JSON.stringify([made.id, made.ticker, returnDateOf(made)]));
  return [...ofOneReturn.values()].map(([first]) => first as Made);
}
