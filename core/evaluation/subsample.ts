import quantile from '@stdlib/stats-base-dists-t-quantile';
import type { Aggregator } from '../aggregator/aggregator.ts';
import { callsOf } from '../aggregator/design.ts';
import { confidenceVote } from '../aggregator/votes.ts';
import { type Dated, daysOf, type Interval } from './bootstrap.ts';
import { type Calls, type Finding, findingOf, noFinding } from './estimate.ts';
import type { JudgedRow } from './scored-row.ts';
import { type LabelledRow, labelledRows, splitByDate } from './split.ts';

/** What an evaluation adds when its rows were chosen or grouped. Users read it as JSON. */
export interface Subsample {
  /** The conditions, and the number of scored rows that they chose from. */
  subsample?: { where: string[]; of: number };
  groups?: { by: string; results: GroupFindings[] };
}

/** The vote is not fitted, so it is measured on all the rows with a return. The aggregator has the test rows. */
export interface GroupFindings {
  name: string;
  rows: number;
  confidence_vote: Finding;
  chosen_aggregator: Finding;
}

/**
 * Widens a 95% interval so that as many as `among` hold together (Bonferroni). It is stretched about its
 * estimate, since too few resamples lie that far out for a percentile to be steady.
 */
export function widened(
  estimate: number | null,
  interval: Interval | null,
  among: number,
  rows: Dated[],
  [least, most]: Interval,
): Interval | null {
  if (estimate === null || interval === null || among < 2) return interval;
  const days = daysOf(rows);
  const freedom = (days.blocks ?? days).count - 1;
  const stretch = quantile(1 - 0.025 / among, freedom) / quantile(0.975, freedom);
  const [low, high] = interval.map((end) => estimate + stretch * (end - estimate)) as Interval;
  return [Math.max(least, low), Math.min(most, high)];
}

/** One aggregator, fitted to all the rows, serves every group. A group holds the places of its rows. */
export function groupFindings(
  rows: JudgedRow[],
  aggregator: Aggregator | null,
  groups: { name: string; rows: number[] }[],
): GroupFindings[] {
  const measure = (pool: LabelledRow[], noun: string, call: (rows: LabelledRow[]) => Calls): Finding[] => {
    const measured = groups.map((group) => {
      const places = new Set(group.rows);
      const members = pool.filter(({ position }) => places.has(position));
      return { members, finding: findingOf(members, call(members), noun) };
    });
    const among = measured.filter(({ finding }) => finding.interval).length;
    return measured.map(({ members, finding }) => ({
      ...finding,
      interval: widened(finding.balanced_accuracy, finding.interval, among, members, [0, 1]),
    }));
  };
  const labelled = labelledRows(rows, (row) => row);
  const votes = measure(labelled, 'row', (some) => some.map((row) => confidenceVote(row.judgments)));
  const fitted =
    aggregator && measure(splitByDate(rows).test, 'test row', (some) => callsOf(aggregator, some));
  return groups.map(({ name, rows: members }, at) => ({
    name,
    rows: members.length,
    confidence_vote: votes[at] as Finding,
    chosen_aggregator: fitted?.[at] ?? noFinding(0, 'No aggregator was trained.'),
  }));
}
