import { type AggregatorMethod, methodOf } from '../aggregator/aggregator.ts';
import { callsOf } from '../aggregator/design.ts';
import { type Fit, fitAndChoose } from '../aggregator/train.ts';
import { confidenceVote, labelOf, majorityVote, meansUp } from '../aggregator/votes.ts';
import type { Agent, Label } from '../judgment/judgment.ts';
import { BASELINES } from '../panel/agent-names.ts';
import { memberOf } from '../panel/panel.ts';
import { type Calls, type Finding, findingOf, noFinding } from './estimate.ts';
import { agentsOfRows } from './scored-row.ts';
import { whyNoFinbert, whyUntrainable } from './shortfalls.ts';
import { cutAfter, type LabelledRow, type Split, withoutOverlap } from './split.ts';

const FIRST_TENTH = 2;
/** Where the test rows begin. */
const TEST_TENTH = 8;

export type Method = 'finbert' | Agent | 'majority_vote' | 'confidence_vote' | AggregatorMethod;
export type Baseline = 'always_up' | 'dictionary' | `${Agent}_threshold` | `without_${Agent}`;

/** A split, with the aggregators that its earlier rows give, or why they give none. */
export type Trial = { split: Split } & ({ fit: Fit; untrainable: null } | { fit: null; untrainable: string });

/** The chosen aggregator on a trial's test rows. */
export interface TrialResult extends Finding {
  method: AggregatorMethod | null;
}

export function trialOf(split: Split): Trial {
  const untrainable = whyUntrainable(split);
  return untrainable === null
    ? { split, fit: fitAndChoose(split), untrainable }
    : { split, fit: null, untrainable };
}

export function resultOf(trial: Trial, rows = trial.split.test): TrialResult {
  if (!trial.fit) return { method: null, ...noFinding(rows.length, trial.untrainable) };
  const { chosen } = trial.fit;
  return { method: methodOf(chosen), ...findingOf(rows, callsOf(chosen, rows)) };
}

/** Every method that these rows have. FinBERT needs a label for them all. */
export function methodCalls(rows: LabelledRow[], fit: Fit | null): Partial<Record<Method, Calls>> {
  const calls: Partial<Record<Method, Calls>> = {};
  if (rows.length === 0) return calls;
  if (!whyNoFinbert(rows)) calls.finbert = rows.map((row) => meansUp(row.finbertLabel ?? 'neutral'));
  for (const agent of agentsOfRows(rows))
    calls[agent] = rows.map((row) => callOf(labelOf(memberOf(row.judgments, agent))));
  calls.majority_vote = rows.map((row) => majorityVote(row.judgments));
  calls.confidence_vote = rows.map((row) => confidenceVote(row.judgments));
  for (const agent of BASELINES) {
    if (rows.some(({ baselines }) => baselines?.[agent] !== undefined))
      calls[agent] = rows.map(({ baselines }) => callOf(baselines?.[agent] ?? null));
  }
  for (const aggregator of fit?.candidates ?? []) calls[methodOf(aggregator)] = callsOf(aggregator, rows);
  return calls;
}

function callOf(label: Label | null): boolean | null {
  return label && meansUp(label);
}

export interface PeriodResult extends TrialResult {
  from: string;
  to: string;
  /** The training and development rows behind this period's aggregator. */
  earlier_rows: number;
}

/**
 * Each tenth of the rows from the third on, predicted by an aggregator that was fitted and chosen on the rows
 * before it. The last two tenths are the test rows: both take the main fit, so nothing is ever fitted to them.
 */
export function walkForward(main: Trial): PeriodResult[] {
  const { train, dev, test, overlapping = [] } = main.split;
  const rows = [...train, ...overlapping, ...dev, ...test].sort((a, b) =>
    a.returnDate < b.returnDate ? -1 : Number(a.returnDate > b.returnDate),
  );
  const periods: PeriodResult[] = [];
  for (let tenth = FIRST_TENTH; tenth < 10; tenth++) {
    const start = cutAfter(rows, tenth, 10);
    const period = rows.slice(start, cutAfter(rows, tenth + 1, 10));
    const [first, last] = [period[0], period.at(-1)];
    if (!first || !last) continue;
    const earlier = rows.slice(0, start);
    const devStart = cutAfter(earlier, 3, 4);
    const split = { train: earlier.slice(0, devStart), dev: earlier.slice(devStart), test: period };
    const trial = tenth < TEST_TENTH ? trialOf(withoutOverlap(split)) : main;
    periods.push({
      from: first.returnDate,
      to: last.returnDate,
      earlier_rows: trial.split.train.length + trial.split.dev.length,
      ...resultOf(trial, period),
    });
  }
  return periods;
}
