import { AGENTS, type Judgment, LABELS, type Label, type Panel } from '../judgment/judgment.ts';

/** All that the votes and the aggregators read of a judgment. */
export type Opinion = Pick<Judgment, 'label' | 'confidence'> & Partial<Pick<Judgment, 'probabilities'>>;
export type Opinions = Panel<Opinion>;

/** Stated confidences are short decimals, and in floating point 0.1 + 0.2 exceeds 0.3. This much is a tie. */
export const ROUNDING_ERROR = 1e-12;

export function labelCounts(opinions: Opinions): Record<Label, number> {
  const counts = { positive: 0, neutral: 0, negative: 0 };
  for (const agent of AGENTS) counts[opinions[agent].label] += 1;
  return counts;
}

/** Three different labels have no majority, which counts as neutral. */
export function majorityLabel(opinions: Opinions): Label {
  const counts = labelCounts(opinions);
  return LABELS.find((label) => counts[label] >= 2) ?? 'neutral';
}

export function meansUp(label: Label): boolean {
  return label === 'positive';
}

export function majorityVote(opinions: Opinions): boolean {
  return meansUp(majorityLabel(opinions));
}

/** Up when the sum of confidence times label is above 0. */
export function confidenceVote(opinions: Opinions): boolean {
  const weights = { positive: 0, neutral: 0, negative: 0 };
  for (const agent of AGENTS) weights[opinions[agent].label] += opinions[agent].confidence;
  return weights.positive > weights.negative * (1 + ROUNDING_ERROR);
}
