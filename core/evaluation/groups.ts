import { confidenceLead } from '../aggregator/features.ts';
import { labelCounts, labelOf, type Opinions, ROUNDING_ERROR, viewsIn } from '../aggregator/votes.ts';
import type { Agent, Label } from '../judgment/judgment.ts';

export const REGIMES = ['agreement', 'split', 'high_conflict'] as const;
export type Regime = (typeof REGIMES)[number];

/** Table 3's patterns that set one agent's good news against another's bad news. */
const CLASHES = [
  { pattern: 'beat_weak_guidance', positive: 'performance', negative: 'guidance' },
  { pattern: 'growth_with_risk', positive: 'performance', negative: 'risk' },
] as const;
export type Pattern = (typeof CLASHES)[number]['pattern'] | 'routine' | 'other';

/** Under this gap, no agent's confidence dominates. 0.9 - 0.8 is not under it, whatever floating point says. */
const CLEAR_GAP = 0.1 - ROUNDING_ERROR;

/** Those that can occur: it takes two agents to disagree, and three to outvote one. */
export function regimesOf({ length }: readonly Agent[]): Regime[] {
  return REGIMES.filter((regime) => length >= { agreement: 1, high_conflict: 2, split: 3 }[regime]);
}

/** Among the voters that have a view. */
export function regimeOf(judgments: Opinions): Regime {
  const opinions = viewsIn(judgments);
  const { positive, neutral, negative } = labelCounts(opinions);
  const agreeing = Math.max(positive, neutral, negative);
  if (agreeing === opinions.length) return 'agreement';
  const contested = positive > 0 && negative > 0 && confidenceLead(opinions).gap < CLEAR_GAP;
  return contested || 2 * agreeing <= opinions.length ? 'high_conflict' : 'split';
}

/** Those that the agents can tell. */
export function patternsOf(agents: readonly Agent[]): Pattern[] {
  const told = CLASHES.filter(
    ({ positive, negative }) => agents.includes(positive) && agents.includes(negative),
  );
  return [...told.map(({ pattern }) => pattern), 'routine', 'other'];
}

/** The first pattern that fits, so that no row counts twice. */
export function patternOf(judgments: Opinions): Pattern {
  const said = (agent: Agent): Label | null => (judgments[agent] ? labelOf(judgments[agent]) : null);
  for (const { pattern, positive, negative } of CLASHES)
    if (said(positive) === 'positive' && said(negative) === 'negative') return pattern;
  const views = viewsIn(judgments);
  return views.length > 0 && views.every(({ label }) => label === 'neutral') ? 'routine' : 'other';
}
