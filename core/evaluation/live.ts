import { TARGETS, type Target } from '../market/target.ts';
import { type Finding, findingOf } from './estimate.ts';
import type { JudgedRow } from './scored-row.ts';
import { labelledRows } from './split.ts';
import { returnFor } from './targets.ts';

/** Predictions that were stored before their return began, against what followed. Nothing is fitted here. */
export interface LiveResult extends Finding {
  target: Target;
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
