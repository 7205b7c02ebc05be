/** A `live` run holds new disclosures, and goes ahead of the others at every stage. */
export const RUN_KINDS = ['run', 'backfill', 'live'] as const;
export type RunKind = (typeof RUN_KINDS)[number];
export type RunState = 'active' | 'paused' | 'cancelled';

/** Where a run's returns come from, when not from files. */
export interface Pricing {
  provider: string;
  benchmark: string;
}

/** What a download needs to know of its run, frozen so that a worker needs none of the user's files. */
export interface FilingRules {
  /** Any of these 8-K items; empty is all. */
  items: string[];
  /** The user's ticker map. */
  listings: { cik: number; ticker: string; from: string | null; to: string | null }[];
  /** The SEC's list on the day that the run was submitted. */
  secTickers: { cik: number; ticker: string }[];
}

/** What a verdict can say. Its key in JSON is `outcome`. */
export const CONCLUSIONS = ['above_chance', 'indistinguishable', 'below_chance', 'inconclusive'] as const;
export type Conclusion = (typeof CONCLUSIONS)[number];

/** What is kept of a fit beside its coefficients, to tell versions apart. */
export interface FitRecord {
  trainRows: number;
  testRows: number;
  /** The latest return that it has seen, in any sample. */
  through: string | null;
  testBalancedAccuracy: number | null;
  /** The latest return of its training rows. A fit from version 0.1.0 lacks this and the next two until it is repeated. */
  fittedThrough?: string | null;
  testInterval?: [number, number] | null;
  outcome?: Conclusion;
  /** It was fitted again on all the rows, after the test that its figures come from. */
  allRows?: boolean;
}
