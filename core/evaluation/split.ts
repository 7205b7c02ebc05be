import { AGENTS, LABEL_SIGNS } from '../judgment/judgment.ts';
import type { Case } from './metrics.ts';
import type { JudgedRow } from './scored-row.ts';

export const PARTS = ['train', 'dev', 'test'] as const;
export type Part = (typeof PARTS)[number];

/** `later` is outside the fit's data: the row has no return. */
export type Sample = Part | 'later';

export interface LabelledRow extends JudgedRow, Case {
  returnDate: string;
  return: number;
  /** The row's place in the input. */
  position: number;
}

export type Split = Record<Part, LabelledRow[]>;

/** 60, 20 and 20 per cent of the rows that have a return, in order of its date. No date straddles a cut. */
export function splitByDate(rows: JudgedRow[]): Split {
  const labelled = rows.flatMap(labelledRow).sort(canonicalOrder);
  const cutAfterFifths = (fifths: number): number => {
    let cut = Math.floor((labelled.length * fifths) / 5);
    while (cut < labelled.length && labelled[cut]?.returnDate === labelled[cut - 1]?.returnDate) cut++;
    return cut;
  };
  const devStart = cutAfterFifths(3);
  const testStart = cutAfterFifths(4);
  return {
    train: labelled.slice(0, devStart),
    dev: labelled.slice(devStart, testStart),
    test: labelled.slice(testStart),
  };
}

export function samplesOf(rows: JudgedRow[], split: Split): Sample[] {
  const samples = rows.map((): Sample => 'later');
  for (const part of PARTS) for (const { position } of split[part]) samples[position] = part;
  return samples;
}

function labelledRow(row: JudgedRow, position: number): LabelledRow[] {
  const { id, returnDate, return: value, judgments, finbertLabel } = row;
  if (value === null || returnDate === null) return [];
  return [{ id, returnDate, return: value, judgments, finbertLabel, up: value > 0, position }];
}

/** Rows of one date are ordered by their content, so not even a sum's last bit depends on the input's order. */
function canonicalOrder(a: LabelledRow, b: LabelledRow): number {
  if (a.returnDate !== b.returnDate) return a.returnDate < b.returnDate ? -1 : 1;
  for (const agent of AGENTS) {
    const [first, second] = [a.judgments[agent], b.judgments[agent]];
    const difference =
      first.confidence - second.confidence || LABEL_SIGNS[first.label] - LABEL_SIGNS[second.label];
    if (difference !== 0) return difference;
  }
  if (a.id !== b.id) return a.id < b.id ? -1 : 1;
  return a.return - b.return;
}
