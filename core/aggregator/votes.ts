import { type Judgment, LABEL_SIGNS, type Label, type Panel } from '../judgment/judgment.ts';

/** All that the votes and the aggregators read of a judgment. */
export type Opinion = Pick<Judgment, 'label' | 'confidence'> &
  Partial<Pick<Judgment, 'probabilities' | 'confidenceSource'>>;
export type Opinions = Panel<Opinion>;

/** Stated confidences are short decimals, and in floating point 0.1 + 0.2 exceeds 0.3. This much is a tie. */
export const ROUNDING_ERROR = 1e-12;

/** Where a disclosure lacks the part that an agent reads, the label and confidence are placeholders. */
export function hasView({ confidenceSource }: Opinion): boolean {
  return confidenceSource !== 'absent';
}

/** Null without a view. */
export function labelOf(opinion: Opinion): Label | null {
  return hasView(opinion) ? opinion.label : null;
}

export function viewsIn(opinions: Opinions): Opinion[] {
  return Object.values(opinions).filter(hasView);
}

/** Label times confidence, and 0 without a view. */
export function voteOf(opinion: Opinion): number {
  return hasView(opinion) ? LABEL_SIGNS[opinion.label] * opinion.confidence : 0;
}

export function labelCounts(opinions: Opinion[]): Record<Label, number> {
  const counts = { positive: 0, neutral: 0, negative: 0 };
  for (const opinion of opinions) if (hasView(opinion)) counts[opinion.label] += 1;
  return counts;
}

/** The label of more than half the voters with a view, or else neutral. */
export function majorityLabel({ positive, neutral, negative }: Record<Label, number>): Label {
  if (positive > neutral + negative) return 'positive';
  return negative > neutral + positive ? 'negative' : 'neutral';
}

export function meansUp(label: Label): boolean {
  return label === 'positive';
}

export function majorityVote(opinions: Opinions): boolean {
  return meansUp(majorityLabel(labelCounts(Object.values(opinions))));
}

/** Up when the sum of confidence times label is above 0. */
export function confidenceVote(opinions: Opinions): boolean {
  const weights = { positive: 0, neutral: 0, negative: 0 };
  for (const { label, confidence } of viewsIn(opinions)) weights[label] += confidence;
  return weights.positive > weights.negative * (1 + ROUNDING_ERROR);
}
