import { type Agent, LABEL_SIGNS } from '../judgment/judgment.ts';
import type { Opinion, Opinions } from './votes.ts';

/** A smaller probability counts as this, so that a rounded 0 has a logarithm. */
const LEAST_PROBABILITY = 1e-6;

const KINDS = ['log_odds', 'neutral_log_odds', 'signed_confidence'] as const;
export type OddsFeature = `${Agent}_${(typeof KINDS)[number]}`;

export function oddsFeatureNames(agents: readonly Agent[]): OddsFeature[] {
  return agents.flatMap((agent) => KINDS.map((kind) => `${agent}_${kind}` as const));
}

/** The probability aggregator's inputs. Log-odds are null where a probability that they need is unknown. */
export function oddsFeaturesOf(opinions: Opinions): Record<OddsFeature, number | null> {
  const [performance, guidance, risk] = [
    oddsOf(opinions.performance),
    oddsOf(opinions.guidance),
    oddsOf(opinions.risk),
  ];
  return {
    performance_log_odds: performance.direction,
    performance_neutral_log_odds: performance.neutral,
    performance_signed_confidence: performance.standIn,
    guidance_log_odds: guidance.direction,
    guidance_neutral_log_odds: guidance.neutral,
    guidance_signed_confidence: guidance.standIn,
    risk_log_odds: risk.direction,
    risk_neutral_log_odds: risk.neutral,
    risk_signed_confidence: risk.standIn,
  };
}

function oddsOf({ label, confidence, probabilities }: Opinion): {
  direction: number | null;
  neutral: number | null;
  standIn: number;
} {
  const positive = logOf(probabilities?.positive);
  const negative = logOf(probabilities?.negative);
  // The stand-in is a feature of its own, since it is not on the scale of log-odds.
  if (positive === null || negative === null)
    return { direction: null, neutral: null, standIn: LABEL_SIGNS[label] * confidence };
  const neutral = logOf(probabilities?.neutral);
  return {
    direction: positive - negative,
    neutral: neutral === null ? null : neutral - (positive + negative) / 2,
    standIn: 0,
  };
}

function logOf(probability: number | null = null): number | null {
  return probability === null ? null : Math.log(Math.max(probability, LEAST_PROBABILITY));
}
