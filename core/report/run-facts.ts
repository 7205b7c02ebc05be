import type { Problem } from '../disclosure/disclosure.ts';
import type { Panel } from '../judgment/judgment.ts';
import type { Terms } from '../judgment/terms.ts';
import type { AbnormalModel, FactorFile } from '../market/event-windows.ts';
import type { Target, UnlabelledReason } from '../market/target.ts';
import type { ModelSpec, Setup } from '../setup.ts';
import { count } from './numbers.ts';

export const UNSCORED_STATES = ['waiting', 'failed', 'cancelled', 'excluded'] as const;
export type UnscoredState = (typeof UNSCORED_STATES)[number];

export interface UnscoredRow extends Problem {
  id: string | null;
  state: UnscoredState;
}

/** The model behind the FinBERT baseline, or why the run has none. */
export type Finbert = { model: ModelSpec } | { missing: string };

/** How a study's windows were measured, and which rows lack them. Users read this as JSON. */
export interface WindowFacts {
  abnormal: AbnormalModel;
  factors: { names: string[]; files: FactorFile[]; hash: string; through: string | null } | null;
  /** By column: each `car_A_B`, and the controls. */
  columns: Record<
    string,
    { known: number; missing: number; reasons?: Partial<Record<UnlabelledReason, number>> }
  >;
}

/** What a summary and a report say of a run, beside its scored rows. found = scored + unscored. */
export interface RunFacts {
  setup: Setup;
  /** Of the agents whose model is on a server. */
  terms?: Partial<Panel<Terms>>;
  target: Target;
  finbert: Finbert;
  unscored: UnscoredRow[];
  hasPrices: boolean;
  /** The ticker that abnormal returns are measured against, and the word list's file name. */
  benchmark?: string | null;
  dictionary?: string | null;
  windows?: WindowFacts | undefined;
  /** The release dates that the rows were limited to. */
  period?: { from?: string; to?: string };
  /** Why the results are partial; null when the run finished. */
  incomplete: string | null;
  /** Sentences that open the report, such as that the data is fictional. */
  notices: string[];
}

/** Like `8 scored + 1 waiting + 0 failed + 0 cancelled + 1 excluded`. */
export function rowsByState(counts: Record<'scored' | UnscoredState, number>): string {
  return (['scored', ...UNSCORED_STATES] as const)
    .map((state) => `${count(counts[state])} ${state}`)
    .join(' + ');
}
