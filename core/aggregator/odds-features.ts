import { type Agent, LABEL_SIGNS } from '../judgment/judgment.ts';
import type { Opinion, Opinions } from './votes.ts';

/** A smaller probability counts as this, so that a rounded 0 has a logarithm. */
const LEAST_PROBABILITY = 1e-6;

const KINDS = ['log_odds', 'neutral_log_odds', 'signed_confidence'] as const;
export type OddsFeature = `${Agent}_${(typeof KINDS)[number]}`;

export function oddsFeatureNames(agents: readonly Agent[]): OddsFeature[] {
  return agents.flatMap((agent) => KINDS.map((kind) => `${agent}_${kind}` as const));
}

/** The probability aggregator's inputs. Log-odds are NaN where a probability that they need is unknown. */
export function oddsFeaturesOf(opinions: Opinions): Record<OddsFeature, number> {
  const performance = oddsOf(opinions.performance);
  const guidance = oddsOf(opinions.guidance);
  const risk = oddsOf(opinions.risk);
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

function oddsOf({
  label,
  confidence,
  probabilities,
}: Opinion): Record<'direction' | 'neutral' | 'standIn', number> {
  const positive = floored(probabilities?.positive);
  const negative = floored(probabilities?.negative);
  const direction = Math.log(positive / negative);
  return {
    direction,
    neutral: Math.log(floored(probabilities?.neutral) / Math.sqrt(positive * negative)),
    // A feature of its own, since it is not on the scale of log-odds.
    standIn: Number.isNaN(direction) ? LABEL_SIGNS[label] * confidence : 0,
  };
}

function floored(probability: number | null | undefined): number {
  return Math.max(probability ?? Number.NaN, LEAST_PROBABILITY);
}
