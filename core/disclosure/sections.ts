import { endsSentence } from './line.ts';
import type { Passage } from './passages.ts';
import { POLICY_HEADING, type ReportPart, reportParts } from './report-parts.ts';
import {
  BOILERPLATE,
  FIGURE,
  LEGAL_HEADING,
  NOTICE_HEADING,
  OUTLOOK_HEADING,
  PERIOD_HEADING,
  RESULTS_HEADING,
  SAFE_HARBOUR,
  STATEMENT_HEADING,
} from './vocabulary.ts';

/** `notice` is a short piece of boilerplate: call logistics, contacts, "About the company". */
export type Section = 'story' | 'outlook' | 'statements' | 'legal' | 'notice';

/** A passage, and where it stands in its disclosure. */
export interface Placed {
  passage: Passage;
  section: Section;
  isBoilerplate: boolean;
  /** Characters of news before it in its item or exhibit. Later exhibits start further in. */
  depth: number;
  /** Whether it comes before the first full sentence of its item or exhibit. */
  isHeadline: boolean;
  /** Whether it comes after the start of the financial statements. */
  isAppendix: boolean;
}

const PART = /^item \d|^Exhibit 99\S{0,8}$/i;
/** These items mostly point to an exhibit, which says it better. */
const POINTING_ITEM = /^item (?:2\.02|7\.01)/i;
const POINTING_ITEM_DEPTH = 1_500;
const LATER_EXHIBIT_DEPTH = 3_000;
/** In a quarterly or annual report, management's discussion leads wherever it stands. */
const REPORT_PARTS: Record<ReportPart, { section: Section; depth: number }> = {
  discussion: { section: 'story', depth: 0 },
  events: { section: 'story', depth: 30_000 },
  background: { section: 'statements', depth: 30_000 },
  legal: { section: 'legal', depth: 30_000 },
};
const MAX_NOTICE_PARAGRAPHS = 2;

export function placePassages(passages: Passage[]): Placed[] {
  const stock = stockPassages(passages);
  const parts = reportParts(passages);
  let part: ReportPart | undefined;
  let section: Section = 'story';
  let [isHeadline, isAppendix] = [true, false];
  let [depth, exhibits, noticeParagraphs] = [0, 0, 0];
  return passages.map((passage) => {
    const { kind, text } = passage;
    // Once the statements begin, a section of no known kind is one more schedule.
    const usual = isAppendix ? 'statements' : 'story';
    const opened = parts.get(passage);
    if (opened) {
      // The discussion's title may run at the top of each of its pages.
      if (opened !== part || PART.test(text)) depth = REPORT_PARTS[opened].depth;
      [part, section, isHeadline, isAppendix] = [opened, REPORT_PARTS[opened].section, false, false];
    } else if (part === 'background' || part === 'legal') section = REPORT_PARTS[part].section;
    else if (part && kind === 'heading') {
      // Here a table or a reconciliation opens no appendix: the discussion goes on after it.
      const named = POLICY_HEADING.test(text) ? 'legal' : sectionOf(text, section, false);
      [section, noticeParagraphs] = [named === 'statements' ? 'story' : (named ?? 'story'), 0];
    } else if (kind === 'heading' && PART.test(text)) {
      [section, isHeadline, isAppendix] = ['story', true, false];
      if (text.startsWith('Exhibit')) depth = exhibits++ * LATER_EXHIBIT_DEPTH;
      else depth = POINTING_ITEM.test(text) ? POINTING_ITEM_DEPTH : 0;
    } else if (kind === 'heading') {
      section = sectionOf(text, section, isHeadline) ?? usual;
      isAppendix ||= section === 'statements';
      noticeParagraphs = 0;
    } else if (kind === 'row') {
      if (section === 'legal' || section === 'notice') section = FIGURE.test(text) ? 'statements' : section;
    } else if (kind === 'sentence' && passage.start === passage.lineStart) {
      if (section === 'notice' && (isHeadline || ++noticeParagraphs > MAX_NOTICE_PARAGRAPHS)) section = usual;
      // Where a release has no headings, the safe harbour opens its closing notices.
      else if (section === 'story' && depth > 1_000 && SAFE_HARBOUR.test(text))
        [section, noticeParagraphs] = ['notice', 0];
    }

    const isNotice = section === 'notice' && !FIGURE.test(text);
    const isBoilerplate = section === 'legal' || isNotice || stock.has(passage);
    if (!isBoilerplate && isFullSentence(passage)) isHeadline = false;
    const placed = { passage, section, isBoilerplate, isHeadline, isAppendix, depth };
    if (!isBoilerplate) depth += kind === 'sentence' ? text.length : text.length / 3;
    return placed;
  });
}

function isFullSentence({ kind, text }: Passage): boolean {
  return kind === 'sentence' && text.length > 60 && /^[^•–-]/.test(text) && endsSentence(text);
}

function sectionOf(heading: string, current: Section, isHeadline: boolean): Section | undefined {
  if (FIGURE.test(heading) && current !== 'statements') return current === 'outlook' ? current : undefined;
  // "Reports Results and Raises Outlook" is a headline, and what follows it is not the outlook.
  if (isHeadline && heading.length > 40 && !LEGAL_HEADING.test(heading)) return undefined;
  if (STATEMENT_HEADING.test(heading)) return 'statements';
  if (LEGAL_HEADING.test(heading)) return 'legal';
  if (NOTICE_HEADING.test(heading)) return 'notice';
  if (RESULTS_HEADING.test(heading)) return undefined;
  if (OUTLOOK_HEADING.test(heading)) return 'outlook';
  return current === 'outlook' && PERIOD_HEADING.test(heading) ? current : undefined;
}

/** Stock phrases with their paragraphs and lists, unless they give a figure, and whatever was said before. */
function stockPassages(passages: Passage[]): Set<Passage> {
  const found = new Set<Passage>();
  const said = new Set<string>();
  let paragraph: Passage[] = [];
  passages.forEach((passage, index) => {
    paragraph.push(passage);
    if (passages[index + 1]?.lineStart === passage.lineStart) return;
    const stock = new Set(paragraph.filter(({ text }) => BOILERPLATE.test(text)));
    const isAllStock = stock.size >= 2 && stock.size * 3 >= paragraph.length;
    for (const each of paragraph) {
      const { kind, text, context } = each;
      const isUnderStock = context?.kind === 'sentence' && found.has(context);
      if (said.has(text) || ((isAllStock || isUnderStock || stock.has(each)) && !FIGURE.test(text)))
        found.add(each);
      if (kind === 'sentence' || kind === 'row') said.add(text);
    }
    paragraph = [];
  });
  return found;
}
