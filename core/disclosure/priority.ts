import { hasWords } from './line.ts';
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
const GREETING = /^(?:thanks?|good|hello|welcome)\b/i;
const OPENING_LENGTH = 500;
const ABOUT_MEASURES = /non-GAAP|exclud|forward-looking|reform act/i;
const ADMISSION = /^(?:We|The Company|On|In|There is)\b/;

/** The passages in the order in which a budget admits them: the news, then the statements, then boilerplate. */
export function byPriority(passages: Passage[]): Passage[] {
  const { news, rest } = newsAndRest(passages);
  return [...news, ...rest];
}

/** Within the news the lenses take turns, each offering its best first, and a weak offer costs its lens more turns. */
export function newsAndRest(passages: Passage[]): Record<'news' | 'rest', Passage[]> {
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
  return { news, rest: rest.sort((a, b) => lateness(a) - lateness(b)).map(({ passage }) => passage) };
}

/** A heading or caption comes in with the first passage that needs it, so by itself it is last. */
function lateness({ passage: { kind }, isBoilerplate }: Placed): number {
  if (kind === 'heading' || kind === 'caption') return 2;
  return isBoilerplate ? 1 : 0;
}

/** Releases put what matters first, so worth falls with depth. */
function worthAsResult(placed: Placed): number {
  const { kind, text, start } = placed.passage;
  const isTitle = kind === 'heading' && start === 0 && !/^(?:item|exhibit) \d/i.test(text);
  if (isTitle) return 1;
  if (placed.isBoilerplate || kind === 'caption') return 0;
  const worth = { row: rowWorth, heading: headingWorth, sentence: sentenceWorth }[kind](placed);
  return worth / Math.sqrt(1 + placed.depth / 2_500);
}

function rowWorth({ passage: { text, context }, section }: Placed): number {
  const label = /^diluted/i.test(text) && context ? context.text : text;
  const isKey = HEADLINE_METRIC.test(label.slice(0, 40)) && FIGURE.test(text);
  if (section === 'statements') return isKey ? 0.08 : 0;
  if (isKey) return 0.85;
  return FIGURE.test(text) ? 0.12 : 0.06;
}

function headingWorth({ passage: { text }, section, isHeadline }: Placed): number {
  if (section === 'statements' || /^item \d/i.test(text)) return 0;
  if (FIGURE.test(text)) return isHeadline ? 1 : 0.3;
  return isHeadline && HEADLINE_WORDS.test(text) ? 1 : 0;
}

function sentenceWorth({ passage: { text }, section, depth, isHeadline }: Placed): number {
  if (section === 'statements') return 0;
  const hasFigure = FIGURE.test(text);
  if (FOOTNOTE.test(text) || text.endsWith('?') || !hasWords(text, 3) || section === 'notice')
    return hasFigure ? 0.2 : 0.05;
  if (hasFigure && (isHeadline || HEADLINE_METRIC.test(text))) return 1;
  // The opening of an item or a release says what happened, in figures or not.
  if (depth < OPENING_LENGTH && !GREETING.test(text)) return 0.75;
  if (hasFigure) return METRIC.test(text) ? 0.6 : 0.35;
  return METRIC.test(text) || /^["“]/.test(text) ? 0.35 : 0.2;
}

function worthAsOutlook(placed: Placed): number {
  const { kind, text } = placed.passage;
  if (placed.isBoilerplate || kind === 'caption' || text.endsWith('?')) return 0;
  return outlookWorth(placed) * prominence(placed);
}

function outlookWorth({ passage: { kind, text }, section }: Placed): number {
  const hasFigure = FIGURE.test(text);
  if (kind !== 'row' && GUIDANCE_CHANGE.test(text)) return hasFigure ? 1 : 0.9;
  if (!hasFigure && (kind === 'heading' || text.endsWith(':'))) return 0;
  if (section === 'outlook') {
    if (!hasFigure && kind === 'sentence') return 0.4;
    return HEADLINE_METRIC.test(text) ? 1 : 0.7;
  }
  if (!FUTURE.test(text)) return 0;
  if (!hasFigure) return METRIC.test(text) && section !== 'statements' ? 0.4 : 0;
  if (HEADLINE_METRIC.test(text)) return 0.85;
  return METRIC.test(text) ? 0.6 : 0.45;
}

function worthAsRisk(placed: Placed): number {
  const { kind, text } = placed.passage;
  if (kind !== 'sentence' || text.endsWith('?')) return 0;
  const isGrave = GRAVE_RISK.test(text);
  if (!isGrave && !RISK.test(text)) return 0;
  const isReal = !HYPOTHETICAL.test(text) && !ABOUT_MEASURES.test(text);
  // Bad news is sometimes tucked into the safe harbour or a note to the statements.
  if (placed.isBoilerplate || placed.section === 'statements')
    return isGrave && isReal && ADMISSION.test(text) ? 0.9 : 0;
  const worth = isGrave ? 1 : FIGURE.test(text) || METRIC.test(text) ? 0.6 : 0.45;
  return worth * (isReal ? 1 : 0.6) * prominence(placed);
}

/** Outlooks and risks often come late, so for them depth does little more than break ties. */
function prominence({ passage, isAppendix, depth }: Placed): number {
  return (isAppendix || FOOTNOTE.test(passage.text) ? 0.35 : 1) / (1 + depth / 100_000);
}
