import { type Agent, LABEL_SIGNS } from '../judgment/judgment.ts';
import { hasView, labelCounts, labelOf, majorityLabel, type Opinion, voteOf } from './votes.ts';

/** A smaller probability counts as this, so that a rounded 0 has a logarithm. */
const LEAST_PROBABILITY = 1e-6;

/** What an aggregator reads of a panel. The values are in the order of the names, and an unknown one is NaN. */
export interface FeatureSet {
  names: (agents: readonly Agent[]) => string[];
  values: (opinions: Opinion[]) => number[];
  /** Matches the continuous features. Labels, counts and indicators keep their own units. */
  standardised: RegExp;
}

export const PAPER_FEATURES: FeatureSet = {
  names: (agents) => [
    ...agents.map((agent) => `${agent}_label`),
    ...agents.map((agent) => `${agent}_confidence`),
    ...['majority_label', 'positive_count', 'neutral_count', 'negative_count', 'agreeing_count'],
    'confidence_gap',
    ...agents.map((agent) => `${agent}_most_confident`),
  ],
  values: (opinions) => {
    const counts = labelCounts(opinions);
    const { positive, neutral, negative } = counts;
    const { leader, gap } = confidenceLead(opinions);
    const values = opinions.map((opinion) => LABEL_SIGNS[labelOf(opinion) ?? 'neutral']);
    for (const opinion of opinions) values.push(hasView(opinion) ? opinion.confidence : Number.NaN);
    values.push(LABEL_SIGNS[majorityLabel(counts)], positive, neutral, negative);
    values.push(Math.max(positive, neutral, negative), gap);
    for (let at = 0; at < opinions.length; at++) values.push(Number(at === leader));
    return values;
  },
  standardised: /_confidence$|^confidence_gap$/,
};

export const ODDS_FEATURES: FeatureSet = {
  names: (agents) =>
    agents.flatMap((agent) => [
      `${agent}_log_odds`,
      `${agent}_neutral_log_odds`,
      `${agent}_signed_confidence`,
    ]),
  values: (opinions) => {
    const values: number[] = [];
    for (const opinion of opinions) {
      const probabilities = hasView(opinion) ? opinion.probabilities : undefined;
      const [positive, negative] = [floored(probabilities?.positive), floored(probabilities?.negative)];
      const direction = Math.log(positive / negative);
      const neutral = Math.log(floored(probabilities?.neutral) / Math.sqrt(positive * negative));
      // The stand-in is a feature of its own, since it is not on the scale of log-odds.
      values.push(direction, neutral, Number.isNaN(direction) ? voteOf(opinion) : 0);
    }
    return values;
  },
  standardised: /_log_odds$/,
};

/** The place of the most confident agent, the earlier in a tie, and its lead over the next. Alone, it has none. */
export function confidenceLead(opinions: Opinion[]): { leader: number; gap: number } {
  let [leader, highest, next, views] = [-1, 0, 0, 0];
  for (let at = 0; at < opinions.length; at++) {
    const opinion = opinions[at] as Opinion;
    if (!hasView(opinion)) continue;
    const { confidence } = opinion;
    views++;
    next = Math.max(next, Math.min(highest, confidence));
    if (views === 1 || confidence > highest) leader = at;
    highest = Math.max(highest, confidence);
  }
  return { leader, gap: views > 1 ? highest - next : 0 };
}

function floored(probability: number | null | undefined): number {
  return Math.max(probability ?? Number.NaN, LEAST_PROBABILITY);
}
