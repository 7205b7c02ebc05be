import { AGENTS, LABEL_SIGNS } from '../judgment/judgment.ts';
import { labelCounts, majorityLabel, type Opinions } from './votes.ts';

export const FEATURES = [
  'performance_label',
  'guidance_label',
  'risk_label',
  'performance_confidence',
  'guidance_confidence',
  'risk_confidence',
  'majority_label',
  'positive_count',
  'neutral_count',
  'negative_count',
  'agreeing_count',
  'confidence_gap',
  'performance_most_confident',
  'guidance_most_confident',
  'risk_most_confident',
] as const;
export type Feature = (typeof FEATURES)[number];
export type Features = Record<Feature, number>;

/** The continuous features. Labels, counts and indicators keep their own units. */
export const STANDARDISED: ReadonlySet<Feature> = new Set([
  'performance_confidence',
  'guidance_confidence',
  'risk_confidence',
  'confidence_gap',
]);

/** The paper's 15. */
export function featuresOf(opinions: Opinions): Features {
  const { performance, guidance, risk } = opinions;
  const counts = labelCounts(opinions);
  const [a, b, c] = [performance.confidence, guidance.confidence, risk.confidence];
  const highest = Math.max(a, b, c);
  const middle = Math.max(Math.min(a, b), Math.min(Math.max(a, b), c));
  // A tie goes to the earlier agent.
  const first = AGENTS.find((agent) => opinions[agent].confidence === highest);
  return {
    performance_label: LABEL_SIGNS[performance.label],
    guidance_label: LABEL_SIGNS[guidance.label],
    risk_label: LABEL_SIGNS[risk.label],
    performance_confidence: performance.confidence,
    guidance_confidence: guidance.confidence,
    risk_confidence: risk.confidence,
    majority_label: LABEL_SIGNS[majorityLabel(opinions)],
    positive_count: counts.positive,
    neutral_count: counts.neutral,
    negative_count: counts.negative,
    agreeing_count: Math.max(counts.positive, counts.neutral, counts.negative),
    confidence_gap: highest - middle,
    performance_most_confident: Number(first === 'performance'),
    guidance_most_confident: Number(first === 'guidance'),
    risk_most_confident: Number(first === 'risk'),
  };
}
