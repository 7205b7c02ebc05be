import { featuresOf } from '../aggregator/features.ts';
import { labelCounts, type Opinions, ROUNDING_ERROR } from '../aggregator/votes.ts';

export const REGIMES = ['agreement', 'split', 'high_conflict'] as const;
export type Regime = (typeof REGIMES)[number];

export const PATTERNS = ['beat_weak_guidance', 'growth_with_risk', 'routine', 'other'] as const;
export type Pattern = (typeof PATTERNS)[number];

/** Under this gap, no agent's confidence dominates. 0.9 - 0.8 is not under it, whatever floating point says. */
const CLEAR_GAP = 0.1 - ROUNDING_ERROR;

export function regimeOf(opinions: Opinions): Regime {
  const { agreeing_count, positive_count, negative_count, confidence_gap } = featuresOf(opinions);
  if (agreeing_count === 3) return 'agreement';
  const opposed = positive_count > 0 && negative_count > 0;
  return agreeing_count === 1 || (opposed && confidence_gap < CLEAR_GAP) ? 'high_conflict' : 'split';
}

/** The first pattern that fits, so that no row counts twice. */
export function patternOf(opinions: Opinions): Pattern {
  const { performance, guidance, risk } = opinions;
  if (performance.label === 'positive' && guidance.label === 'negative') return 'beat_weak_guidance';
  if (performance.label === 'positive' && risk.label === 'negative') return 'growth_with_risk';
  return labelCounts(opinions).neutral === 3 ? 'routine' : 'other';
}
