import { countWords } from './line.ts';
import type { Passage } from './passages.ts';
import { type Placed, placePassages } from './sections.ts';
import {
  FIGURE,
  FUTURE,
  GRAVE_RISK,
  GUIDANCE_CHANGE,
  HEADLINE_METRIC,
  HYPOTHETICAL,
  METRIC,
  RISK,
} from './vocabulary.ts';

/** Every agent reads the same text, so each lens has its own claim on the budget. Worth runs from 0 to 1. */
const LENSES = [
  { share: 0.5, worth: worthAsResult },
  { share: 0.35, worth: worthAsOutlook },
  { share: 0.15, worth: worthAsRisk },
];
const HEADLINE_WORDS = /\b(?:reports?|announces?|results|raises|lowers|delivers|declares)\b/i;
const FOOTNOTE = /^(?:\[|\(\w{1,2}\)|\*|note:)/i;
/** A statement that a risk has come about, which outweighs the boilerplate around it. */
const HAS_HAPPENED = /\b(?:received|has|have|had|was|were|is|are|filed|expects?)\b/;

/**
 * The passages in the order in which a budget admits them: the news, then the statements, then boilerplate.
 * Within the news the lenses take turns, each offering its best first, and a weak offer costs its lens more turns.
 */
export function byPriority(passages: Passage[]): Passage[] {
  const placed = placePassages(passages);
  const turns = new Map<Passage, number>();
  for (const { share, worth } of LENSES) {
    const offers = placed
      .map((each) => ({ passage: each.passage, value: worth(each) }))
      .filter(({ value }) => value > 0)
      .sort((a, b) => b.value - a.value);
    let clock = 0;
    for (const { passage, value } of offers) {
      const cost = passage.text.length / (share * value);
      turns.set(passage, Math.min(clock + cost / 2, turns.get(passage) ?? Number.POSITIVE_INFINITY));
      clock += cost;
    }
  }
  const news = [...turns].sort((a, b) => a[1] - b[1]).map(([passage]) => passage);
  const rest = placed.filter(({ passage }) => !turns.has(passage));
  return [...news, ...rest.sort((a, b) => lateness(a) - lateness(b)).map(({ passage }) => passage)];
}

/** A heading comes in with the first passage that needs it, so by itself it is last. */
function lateness({ passage, isBoilerplate }: Placed): number {
  if (passage.kind === 'heading' || (passage.kind === 'row' && !/\d/.test(passage.text))) return 2;
  return isBoilerplate ? 1 : 0;
}

/** Releases put what matters first, so worth falls with depth. */
function worthAsResult(placed: Placed): number {
  const { passage, section, isBoilerplate, depth, isHeadline } = placed;
  const { kind, text } = passage;
  if (kind === 'heading' && passage.start === 0 && !/^item \d|^exhibit/i.test(text)) return 1;
  if (isBoilerplate) return 0;
  const nearness = 1 / Math.sqrt(1 + depth / 2_500);
  const hasFigure = FIGURE.test(text);
  if (kind === 'row') {
    if (!/\| [^|]{0,8}\d/.test(text) || !(hasFigure || METRIC.test(text) || section !== 'statements'))
      return 0;
    const isKey = HEADLINE_METRIC.test(text.slice(0, 40)) && hasFigure;
    if (section === 'statements') return isKey ? 0.05 * nearness : 0;
    return (isKey ? 0.7 : hasFigure ? 0.12 : 0.06) * nearness;
  }
  if (section === 'statements') return 0;
  if (kind === 'heading') {
    if (isHeadline && (hasFigure || HEADLINE_WORDS.test(text)) && !/^item \d/i.test(text)) return nearness;
    return hasFigure && !text.startsWith('(') ? 0.3 * nearness : 0;
  }
  if (FOOTNOTE.test(text) || text.endsWith('?') || countWords(text) < 4)
    return (hasFigure ? 0.2 : 0.05) * nearness;
  if (hasFigure) return (HEADLINE_METRIC.test(text) ? 1 : METRIC.test(text) ? 0.6 : 0.35) * nearness;
  // The opening of an item or a release says what happened, in figures or not.
  if (depth < 600 && !/^(?:thanks?|good|hello|welcome)\b/i.test(text)) return 0.75 * nearness;
  return (METRIC.test(text) || /^["“]/.test(text) ? 0.35 : 0.2) * nearness;
}

function worthAsOutlook({ passage: { kind, text }, section, isBoilerplate, depth }: Placed): number {
  if (isBoilerplate || text.endsWith('?')) return 0;
  const weight = (FOOTNOTE.test(text) || section === 'statements' ? 0.3 : 1) / (1 + depth / 100_000);
  const hasFigure = FIGURE.test(text);
  if (kind !== 'row' && GUIDANCE_CHANGE.test(text)) return (hasFigure ? 1 : 0.9) * weight;
  if (section === 'outlook') {
    if (hasFigure) return (HEADLINE_METRIC.test(text) ? 1 : 0.8) * weight;
    return kind === 'sentence' ? 0.4 * weight : kind === 'row' && /\d/.test(text) ? 0.6 * weight : 0;
  }
  if (!FUTURE.test(text) || (kind !== 'sentence' && !hasFigure)) return 0;
  if (hasFigure) return (HEADLINE_METRIC.test(text) ? 0.85 : METRIC.test(text) ? 0.6 : 0.45) * weight;
  return METRIC.test(text) ? 0.4 * weight : 0;
}

function worthAsRisk({ passage: { kind, text }, section, isBoilerplate, depth }: Placed): number {
  if (kind !== 'sentence' || text.endsWith('?')) return 0;
  const isGrave = GRAVE_RISK.test(text);
  if (!isGrave && !RISK.test(text)) return 0;
  const isHypothetical = HYPOTHETICAL.test(text);
  const isAboutMeasures = /non-GAAP|exclud|forward-looking|reform act/i.test(text);
  if (isBoilerplate)
    return isGrave &&
      !isHypothetical &&
      !isAboutMeasures &&
      HAS_HAPPENED.test(text) &&
      /^(?:We|The Company|On|In)\b/.test(text)
      ? 0.5
      : 0;
  if (section === 'statements' && (!isGrave || isAboutMeasures)) return 0;
  const place = FOOTNOTE.test(text) || section === 'statements' ? 0.4 : 1;
  const certainty = isHypothetical || isAboutMeasures ? 0.6 : 1;
  return (
    ((isGrave ? 1 : FIGURE.test(text) || METRIC.test(text) ? 0.6 : 0.45) * place * certainty) /
    (1 + depth / 100_000)
  );
}
