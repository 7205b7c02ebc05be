import type { Flag } from '../disclosure/disclosure.ts';
import type { Judgment, Label, Panel } from '../judgment/judgment.ts';
import type { Outcomes } from '../market/target.ts';

/** All that training and evaluation read of a disclosure. */
export interface JudgedRow {
  id: string;
  returnDate: string | null;
  return: number | null;
  judgments: Panel<Pick<Judgment, 'label' | 'confidence'> & Partial<Judgment>>;
  finbertLabel: Label | null;
}

/** A run's disclosure that all three agents have judged. `return` and `returnDate` are the run's target's. */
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
}
