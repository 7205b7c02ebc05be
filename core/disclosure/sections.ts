import type { Passage } from './passages.ts';
import {
  BOILERPLATE,
  FIGURE,
  LEGAL_HEADING,
  NOTICE_HEADING,
  OUTLOOK_HEADING,
  PERIOD_HEADING,
  RESULTS_HEADING,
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
}

const PART = /^item \d|^Exhibit 99\S{0,8}$/i;
const LATER_EXHIBIT_DEPTH = 3_000;
const MAX_NOTICE_PARAGRAPHS = 2;

export function placePassages(passages: Passage[]): Placed[] {
  const boilerplate = boilerplateOf(passages);
  let section: Section = 'story';
  /** Once the statements begin, a heading of no known kind is one more schedule. */
  let fallback: Section = 'story';
  let [depth, exhibits, paragraphs] = [0, 0, 0];
  let isHeadline = true;
  return passages.map((passage) => {
    const { kind, text } = passage;
    const opensLine = passage.start === passage.lineStart;
    if (kind === 'heading' && PART.test(text)) {
      [section, fallback, isHeadline] = ['story', 'story', true];
      depth = text.startsWith('Exhibit') ? exhibits++ * LATER_EXHIBIT_DEPTH : 0;
    } else if (kind === 'heading') {
      section = sectionOf(text, section, isHeadline) ?? fallback;
      if (section === 'statements') fallback = section;
      paragraphs = 0;
    } else if (kind === 'sentence' && opensLine && section === 'notice') {
      if (isHeadline || ++paragraphs > MAX_NOTICE_PARAGRAPHS) section = fallback;
    } else if (kind === 'row' && section === 'legal' && FIGURE.test(text)) section = 'statements';

    const isBoilerplate = section === 'legal' || section === 'notice' || boilerplate.has(passage);
    if (
      kind === 'sentence' &&
      !isBoilerplate &&
      text.length > 60 &&
      text.endsWith('.') &&
      !text.startsWith('•')
    )
      isHeadline = false;
    const placed = { passage, section, isBoilerplate, depth, isHeadline };
    if (!isBoilerplate) depth += text.length;
    return placed;
  });
}

function sectionOf(heading: string, current: Section, isHeadline: boolean): Section | undefined {
  if (FIGURE.test(heading) && current !== 'statements') return current === 'outlook' ? current : undefined;
  if (STATEMENT_HEADING.test(heading)) return 'statements';
  if (LEGAL_HEADING.test(heading)) return 'legal';
  if (NOTICE_HEADING.test(heading)) return 'notice';
  // "Reports Results and Raises Outlook" is a headline, and what follows it is not the outlook.
  if (RESULTS_HEADING.test(heading) || (isHeadline && heading.length > 40)) return undefined;
  if (OUTLOOK_HEADING.test(heading)) return 'outlook';
  return current === 'outlook' && PERIOD_HEADING.test(heading) ? current : undefined;
}

/** Stock phrases, the paragraphs that are largely made of them, and sentences said before. Figures are spared. */
function boilerplateOf(passages: Passage[]): Set<Passage> {
  const found = new Set<Passage>();
  const said = new Set<string>();
  let paragraph: Passage[] = [];
  passages.forEach((passage, index) => {
    paragraph.push(passage);
    if (passages[index + 1]?.lineStart === passage.lineStart) return;
    const stock = new Set(paragraph.filter(({ text }) => BOILERPLATE.test(text)));
    const isAllStock = stock.size >= 2 && stock.size * 3 >= paragraph.length;
    for (const each of paragraph) {
      if (said.has(each.text) || ((isAllStock || stock.has(each)) && !FIGURE.test(each.text)))
        found.add(each);
      if (each.kind === 'sentence') said.add(each.text);
    }
    paragraph = [];
  });
  return found;
}
