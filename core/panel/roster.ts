import { recordOf } from '../collections.ts';
import {
  type Agent,
  type Judgment,
  LABEL_SIGNS,
  LABELS,
  type Label,
  type Measured,
  type Panel,
} from '../judgment/judgment.ts';
import { type AgentKind, agentsOf, kindOf, type Setup } from '../setup.ts';
import { memberOf, PAPER_AGENTS } from './panel.ts';

/** What a reader of results must know of an agent. */
export interface Panelist {
  agent: Agent;
  kind: AgentKind;
  labels: readonly string[];
}

/** A set-up's agents, in order. */
export type Roster = readonly Panelist[];

export const PAPER_ROSTER: Roster = PAPER_AGENTS.map((agent) => ({ agent, kind: 'voter', labels: LABELS }));

/** A disclosure's answers as the record has them. Null where it lacks the part that the agent reads. */
export type StoredAnswers = Partial<Panel<Measured | null>>;

export interface Answers {
  /** The voters'. */
  judgments: Panel;
  /** The measures', the judge's and the overall agent's. */
  others: Panel<Measured>;
}

export function rosterOf(setup: Pick<Setup, 'order' | 'agents'>): Roster {
  return agentsOf(setup).map((agent) => {
    const spec = memberOf(setup.agents, agent);
    return { agent, kind: kindOf(spec), labels: spec.labels ?? LABELS };
  });
}

export function ofKind(roster: Roster, wanted: AgentKind): Roster {
  return roster.filter(({ kind }) => kind === wanted);
}

/** Stands in where a disclosure lacks the part that an agent reads. Its label is never shown or counted. */
export function absentJudgment(): Judgment {
  const probabilities = recordOf(LABELS, () => null);
  return { label: 'neutral', confidence: 0, rationale: '', confidenceSource: 'absent', probabilities };
}

/** Null until every agent has answered. */
export function answersOf(roster: Roster, stored: StoredAnswers | null): Answers | null {
  const answers: Answers = { judgments: {}, others: {} };
  for (const { agent, kind } of roster) {
    if (!stored || !Object.hasOwn(stored, agent)) return null;
    const answer = stored[agent] ?? absentJudgment();
    if (kind === 'voter') answers.judgments[agent] = answer as Judgment;
    else answers.others[agent] = answer;
  }
  return answers;
}

/** Undefined for an agent of another panel, as when live runs are listed together. */
export function answerOf(
  row: Pick<Answers, 'judgments'> & Partial<Answers>,
  agent: Agent,
): Measured | undefined {
  return row.judgments[agent] ?? row.others?.[agent];
}

/** The answer, unless it is a placeholder. A voter's violation counts as neutral in the votes, so it stays. */
export function shownAnswer({ kind }: Panelist, answer: Measured | undefined): Measured | undefined {
  const source = answer?.confidenceSource;
  return source === 'absent' || (source === 'violation' && kind !== 'voter') ? undefined : answer;
}

/** From -1 to 1; for a measure, the expected position of its label from 0 to 1. A placeholder has none. */
export function scoreOf({ kind, labels }: Panelist, answer: Measured | undefined): number | null {
  if (!answer || answer.confidenceSource === 'absent' || answer.confidenceSource === 'violation') return null;
  const { label, confidence, probabilities } = answer;
  if (kind !== 'measure') {
    const { positive = null, negative = null } = probabilities;
    if (positive !== null && negative !== null) return positive - negative;
    return LABEL_SIGNS[label as Label] * confidence;
  }
  // A server names only its likeliest tokens, so a label that it left out has next to no weight.
  const weights = labels.map((each) => probabilities[each] ?? 0);
  const total = weights.reduce((sum, weight) => sum + weight, 0);
  const place =
    total > 0 ? weights.reduce((sum, weight, at) => sum + weight * at, 0) / total : labels.indexOf(label);
  return place / (labels.length - 1);
}

/** The labels that the judge and the overall agent gave. Undefined for a panel without them. */
export function baselinesOf(roster: Roster, { others }: Answers): Panel<Label | null> | undefined {
  const rivals = ofKind(roster, 'baseline');
  if (rivals.length === 0) return undefined;
  const labelOf = (rival: Panelist): Label | null =>
    (shownAnswer(rival, others[rival.agent])?.label as Label | undefined) ?? null;
  return Object.fromEntries(rivals.map((rival) => [rival.agent, labelOf(rival)]));
}
