import { recordOf } from '../collections.ts';
import type { Agent } from '../judgment/judgment.ts';

/** A change is marked if it is this large, and beyond what sampling would give. */
const LEAST_SHIFT = 0.1;
const STANDARD_ERRORS = 3;

/** How often an agent gave a label, under one version. A null version is the confidence vote. */
export interface LabelCount {
  version: number | null;
  agent: Agent;
  label: string;
  n: number;
}

/** One agent's live labels, against those of the rows that the version was fitted to. */
export interface LabelShift {
  version: number | null;
  agent: Agent;
  n: number;
  shares: Record<string, number>;
  /** Null for the vote, which has no training rows. */
  training_shares: Record<string, number> | null;
  /** The largest change in any label's share. */
  shift: number | null;
  drifted: boolean;
}

export function labelShiftsOf(live: LabelCount[], training: LabelCount[]): LabelShift[] {
  const keyOf = ({ version, agent }: LabelCount): string => `${String(version ?? 0).padStart(9)} ${agent}`;
  return [...new Set(live.map(keyOf))].sort().map((key) => {
    const own = live.filter((count) => keyOf(count) === key);
    const earlier = training.filter((count) => keyOf(count) === key);
    const [n, trained] = [totalOf(own), totalOf(earlier)];
    const labels = [...new Set([...own, ...earlier].map(({ label }) => label))].sort();
    const sharesIn = (counts: LabelCount[]): Record<string, number> =>
      recordOf(labels, (label) => shareOf(label, counts));
    const shiftOf = (label: string): number => Math.abs(shareOf(label, own) - shareOf(label, earlier));
    const hasMoved = (label: string): boolean => {
      const pooled = shareOf(label, [...own, ...earlier]);
      const error = Math.sqrt(pooled * (1 - pooled) * (1 / n + 1 / trained));
      return shiftOf(label) >= Math.max(LEAST_SHIFT, STANDARD_ERRORS * error);
    };
    const { version, agent } = own[0] as LabelCount;
    return {
      version,
      agent,
      n,
      shares: sharesIn(own),
      training_shares: trained > 0 ? sharesIn(earlier) : null,
      shift: trained > 0 ? Math.max(...labels.map(shiftOf)) : null,
      drifted: trained > 0 && labels.some(hasMoved),
    };
  });
}

function totalOf(counts: LabelCount[]): number {
  return counts.reduce((sum, { n }) => sum + n, 0);
}

function shareOf(label: string, counts: LabelCount[]): number {
  return totalOf(counts.filter((count) => count.label === label)) / totalOf(counts);
}
