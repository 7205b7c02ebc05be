import { hasView } from '../aggregator/votes.ts';
import { entriesOf, groupBy, recordOf } from '../collections.ts';
import type { Flag } from '../disclosure/disclosure.ts';
import { type ScoredRow, whyUnlabelled } from '../evaluation/scored-row.ts';
import type { Agent, ConfidenceSource } from '../judgment/judgment.ts';
import type { UnlabelledReason } from '../market/target.ts';
import { agentsOfKind } from '../setup.ts';
import { sumOf } from '../vectors.ts';
import { type RunFacts, UNSCORED_STATES, type UnscoredRow, type UnscoredState } from './run-facts.ts';

const ORIGINS_PER_REASON = 3;

export interface ReasonGroup {
  state: UnscoredState;
  reason: string;
  n: number;
  /** The first few. */
  origins: string[];
}

/** What became of every row. found = scored + waiting + failed + cancelled + excluded. */
export interface Account extends Record<UnscoredState, number> {
  found: number;
  scored: number;
  /** By state, then the commonest first. */
  unscored_reasons: ReasonGroup[];
  labelled: number;
  unlabelled: number;
  unlabelled_reasons: Partial<Record<UnlabelledReason, number>>;
  flags: Partial<Record<Flag, number>>;
  /** Counts judgments, of which a row has one for each voter. */
  confidence_sources: Partial<Record<ConfidenceSource, number>>;
  /** The rows on which an agent of any kind has no view. Absent if there are none. */
  without_view?: Partial<Record<Agent, number>>;
  texts_cut: number;
  tokens_read: number;
  tokens_cut: number;
  without_tone: number;
}

export function accountOf({ unscored, target, setup }: RunFacts, rows: ScoredRow[]): Account {
  const unlabelled = rows.filter((row) => row.return === null);
  const measures = agentsOfKind(setup, 'measure');
  const silent = rows.flatMap((row) => agentsWithoutView(row, measures));
  return {
    found: rows.length + unscored.length,
    scored: rows.length,
    ...recordOf(UNSCORED_STATES, (state) => unscored.filter((row) => row.state === state).length),
    unscored_reasons: UNSCORED_STATES.flatMap((state) => groupByReason(unscored, state)),
    labelled: rows.length - unlabelled.length,
    unlabelled: unlabelled.length,
    unlabelled_reasons: tally(unlabelled.map((row) => whyUnlabelled(row, target) ?? 'missing_price')),
    flags: tally(rows.flatMap((row) => [...new Set(row.flags)])),
    confidence_sources: tally(
      rows.flatMap((row) => Object.values(row.judgments).map((judgment) => judgment.confidenceSource)),
    ),
    ...(silent.length > 0 && { without_view: tally(silent) }),
    texts_cut: rows.filter((row) => row.tokensCut > 0).length,
    tokens_read: sumOf(rows.map((row) => row.tokensRead)),
    tokens_cut: sumOf(rows.map((row) => row.tokensCut)),
    without_tone: rows.filter((row) => row.finbertLabel === null).length,
  };
}

/** How often each value occurs, in alphabetical order so that the order of rows does not show. */
export function tally<Value extends string>(values: Value[]): Partial<Record<Value, number>> {
  const counts = recordOf([...new Set(values)].sort(), () => 0);
  for (const value of values) counts[value] += 1;
  return counts;
}

function agentsWithoutView({ judgments, baselines = {}, extras }: ScoredRow, measures: Agent[]): Agent[] {
  return [
    ...entriesOf(judgments).flatMap(([agent, judgment]) => (hasView(judgment) ? [] : agent)),
    ...measures.filter((measure) => extras?.[`${measure}_score`] === null),
    ...Object.keys(baselines).filter((agent) => baselines[agent] === null),
  ];
}

function groupByReason(unscored: UnscoredRow[], state: UnscoredState): ReasonGroup[] {
  const inState = unscored.filter((row) => row.state === state);
  const groups = [...groupBy(inState, ({ problem }) => problem)].map(([reason, rows]) => {
    const origins = rows.slice(0, ORIGINS_PER_REASON).map(({ origin }) => origin);
    return { state, reason, n: rows.length, origins };
  });
  return groups.sort((a, b) => b.n - a.n || (a.reason < b.reason ? -1 : 1));
}
