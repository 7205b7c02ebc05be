import type { Aggregator, Extras } from '../aggregator/aggregator.ts';
import type { Flag } from '../disclosure/disclosure.ts';
import type { Agent, Judgment, Label, Panel } from '../judgment/judgment.ts';
import type { RowWindows } from '../market/abnormal-returns.ts';
import { type Window, windowName } from '../market/event-windows.ts';
import {
  type DayTarget,
  isDayTarget,
  type Outcome,
  type Outcomes,
  type Target,
  type UnlabelledReason,
} from '../market/target.ts';
import { agentsIn, PAPER_AGENTS } from '../panel/panel.ts';

/** A prediction that was stored before its return began. */
export interface LivePrediction {
  up: boolean;
  target: DayTarget;
}

/** How a live run predicted a row, which no later fit changes. Without an aggregator, it was the vote. */
export interface Served {
  aggregator: Aggregator | null;
  sample: string;
  madeAt: Date;
}

/** All that training and evaluation read of a disclosure. */
export interface JudgedRow {
  id: string;
  returnDate: string | null;
  return: number | null;
  /** The target's, if it is one. `returnDate` is then day 0. */
  window?: Window | undefined;
  /** The voters alone. */
  judgments: Panel<Pick<Judgment, 'label' | 'confidence'> & Partial<Judgment>>;
  /** The labels of the built-in `judge` and `overall`, where the panel has them. Null where one gave none. */
  baselines?: Panel<Label | null>;
  /** The combined aggregator's further inputs, by their columns' names: measures' scores, tones, the user's features. */
  extras?: Extras;
  finbertLabel: Label | null;
  ticker?: string | null;
  releasedAt?: number | undefined;
  form?: string | null;
  flags?: Flag[];
  dictionaryTone?: number | null;
  outcomes?: Partial<Record<DayTarget, Omit<Outcome, 'reason'>>>;
  /** The row brought its return itself, so nobody knows over which hours it was measured. */
  ownReturn?: boolean;
  live?: LivePrediction | null;
}

/** A run's disclosure that every agent has judged. `return` and `returnDate` are the run's target's. */
export interface ScoredRow extends JudgedRow {
  ticker: string | null;
  releasedAt: number;
  form: string | null;
  items: string[];
  flags: Flag[];
  judgments: Panel;
  finbertTone: number | null;
  outcomes: Outcomes;
  tokensRead: number;
  tokensCut: number;
  served?: Served | undefined;
  windows?: RowWindows | undefined;
}

/** Why the row lacks the target's return. Null if it has it. */
export function whyUnlabelled({ outcomes, windows }: ScoredRow, target: Target): UnlabelledReason | null {
  if (isDayTarget(target)) return outcomes[target].reason;
  return windows?.reasons?.[windows.plan.windows.map(windowName).indexOf(target)] ?? null;
}

/** Rows that are studied together have one panel. Without a row, it is taken to be the paper's. */
export function agentsOfRows([first]: { judgments: Panel<unknown> }[]): readonly Agent[] {
  return first ? agentsIn(first.judgments) : PAPER_AGENTS;
}
