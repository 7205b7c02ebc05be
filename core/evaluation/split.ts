import { pastEquals, recordOf } from '../collections.ts';
import { type Agent, LABEL_SIGNS } from '../judgment/judgment.ts';
import { dayNumber } from '../market/calendar.ts';
import { memberOf } from '../panel/panel.ts';
import type { Move } from './metrics.ts';
import { agentsOfRows, type JudgedRow } from './scored-row.ts';

export const SPLIT_PARTS = ['train', 'dev', 'test'] as const;
export type SplitPart = (typeof SPLIT_PARTS)[number];

/** `later` is outside the fit's data: the row has no return, or its window reaches into the next part. */
export type Sample = SplitPart | 'later';

export interface LabelledRow extends JudgedRow, Move {
  returnDate: string;
  return: number;
  /** The row's place in the input. */
  position: number;
}

export interface Split extends Record<SplitPart, LabelledRow[]> {
  /** Where the target is a window: the rows that were left out, since theirs reaches into the next part. */
  overlapping?: LabelledRow[];
}

export type ReturnOf = (row: JudgedRow) => Pick<JudgedRow, 'returnDate' | 'return' | 'window'>;

/** 60, 20 and 20 per cent of the rows that have a return, in order of its date. No date straddles a cut. */
export function splitByDate(rows: JudgedRow[], returnOf: ReturnOf = (row) => row): Split {
  const labelled = labelledRows(rows, returnOf);
  const devStart = cutAfter(labelled, 3, 5);
  const testStart = cutAfter(labelled, 4, 5);
  return withoutOverlap({
    train: labelled.slice(0, devStart),
    dev: labelled.slice(devStart, testStart),
    test: labelled.slice(testStart),
  });
}

/** A fit may see no return that ends on the next part's first day 0 or later, or that shares a day with its windows. */
export function withoutOverlap(split: Split): Split {
  const { train, dev, test } = split;
  const window = (train[0] ?? dev[0] ?? test[0])?.window;
  if (!window) return split;
  const clearOf = (rows: LabelledRow[], next: LabelledRow | undefined): LabelledRow[] => {
    if (!next) return rows;
    const start = dayNumber(next.returnDate) + Math.min(window.from, 0);
    return rows.filter(({ returnDate }) => dayNumber(returnDate) + window.to < start);
  };
  const kept = { train: clearOf(train, dev[0] ?? test[0]), dev: clearOf(dev, test[0]), test };
  return { ...kept, overlapping: train.slice(kept.train.length).concat(dev.slice(kept.dev.length)) };
}

export function sizesOf(split: Split): Record<SplitPart, number> {
  return recordOf(SPLIT_PARTS, (part) => split[part].length);
}

export function countLabelled({ train, dev, test, overlapping = [] }: Split): number {
  return train.length + dev.length + test.length + overlapping.length;
}

/** The place after so many parts of the rows, moved on to the end of its date. */
export function cutAfter(rows: LabelledRow[], parts: number, of: number): number {
  return pastEquals(rows, Math.floor((rows.length * parts) / of), ({ returnDate }) => returnDate);
}

export function samplesOf(rows: JudgedRow[], split: Split): Sample[] {
  const samples = rows.map((): Sample => 'later');
  for (const part of SPLIT_PARTS) for (const { position } of split[part]) samples[position] = part;
  return samples;
}

/** The rows that have a return, in order of its date. */
export function labelledRows(rows: JudgedRow[], returnOf: ReturnOf): LabelledRow[] {
  const labelled: LabelledRow[] = [];
  for (const [position, row] of rows.entries()) {
    const { returnDate, return: value, window } = returnOf(row);
    if (value === null || returnDate === null) continue;
    // Named one by one: rows that are spread make the whole evaluation slower.
    const { id, judgments, finbertLabel, ticker, dictionaryTone, baselines, extras } = row;
    const up = value > 0;
    labelled.push({
      id,
      returnDate,
      return: value,
      window,
      judgments,
      finbertLabel,
      ticker,
      dictionaryTone,
      baselines,
      extras,
      up,
      position,
    });
  }
  const agents = agentsOfRows(rows);
  return labelled.sort((a, b) => canonicalOrder(agents, a, b));
}

/** Rows of one date are ordered by their content, so not even a sum's last bit depends on the input's order. */
function canonicalOrder(agents: readonly Agent[], a: LabelledRow, b: LabelledRow): number {
  if (a.returnDate !== b.returnDate) return a.returnDate < b.returnDate ? -1 : 1;
  for (const agent of agents) {
    const [first, second] = [memberOf(a.judgments, agent), memberOf(b.judgments, agent)];
    const difference =
      first.confidence - second.confidence || LABEL_SIGNS[first.label] - LABEL_SIGNS[second.label];
    if (difference !== 0) return difference;
  }
  if (a.id !== b.id) return a.id < b.id ? -1 : 1;
  return a.return - b.return;
}
