import { endsSentence, type Line, type Page } from './line.ts';

const PAGE_NUMBER = /^(?:page )?[-–—(]? ?(?:[A-Z]-)?(?:\d{1,3}|[ivx]{1,4})(?: of \d{1,3})? ?[-–—).]?$/i;
const ALWAYS_FURNITURE =
  /^(?:page \d{1,3}(?: of \d{1,3})?|[-–—] ?\d{1,3} ?[-–—]|[-–—( ]{1,4}more[-–—) ]{1,4}|table of contents|(?:# ?){2,5}|[-–—_=*~ ]+)$/i;
/** A table's unit is repeated at the top of each page, and each table needs it. */
const UNIT = /\bin (?:thousands|millions|billions)\b/i;
const MAX_MARGIN_LINES = 6;
const LONE_BULLET = /^[•·]$/;

/** One run of lines, without page numbers, and with each running header or footer only once. */
export function joinPages(pages: Page[]): Line[] {
  let bodies = pages.map((page) => page.filter(({ text, isData }) => isData || !ALWAYS_FURNITURE.test(text)));
  if (bodies.length > 1) bodies = trimMargin(trimMargin(bodies, 'top'), 'bottom');
  return mendParagraphs(bodies);
}

/** Peels lines off one edge of the pages for as long as they repeat there. */
function trimMargin(pages: Page[], edge: 'top' | 'bottom'): Page[] {
  const margins = pages.map((page) =>
    edge === 'top' ? page.slice(0, MAX_MARGIN_LINES) : page.slice(-MAX_MARGIN_LINES).reverse(),
  );
  const seen = new Set<string>();
  return pages.map((page, index) => {
    const dropped = new Set<Line>();
    let isInMargin = true;
    for (const line of margins[index] ?? []) {
      if (line.isData) break;
      const key = withoutPageNumber(line.text);
      isInMargin &&= PAGE_NUMBER.test(line.text) || (seen.has(key) && !UNIT.test(key));
      if (isInMargin) dropped.add(line);
      seen.add(key);
    }
    return page.filter((line) => !dropped.has(line));
  });
}

function withoutPageNumber(text: string): string {
  return text.replace(/\bpage \d{1,3}\b|^\d{1,3} \| | \| \d{1,3}$|(?<=[-–/] ?)\d{1,3}$/gi, '');
}

/** Joins what a page break, or a line-by-line layout, has split in the middle of a sentence. */
function mendParagraphs(pages: Page[]): Line[] {
  const lines: Line[] = [];
  let previous: Line | undefined;
  for (const page of pages) {
    page.forEach((line, index) => {
      const last = lines.at(-1);
      if (last && previous && continues(previous, line, index === 0)) last.text += ` ${line.text}`;
      else lines.push({ ...line });
      previous = line;
    });
  }
  return lines.filter(({ text }) => !LONE_BULLET.test(text));
}

function continues(previous: Line, line: Line, startsPage: boolean): boolean {
  if (previous.isData || line.isData || line.text.startsWith('•')) return false;
  if (LONE_BULLET.test(previous.text)) return true;
  if (
    previous.text.length < 50 ||
    endsSentence(previous.text) ||
    previous.text.includes(' | ') ||
    line.text.includes(' | ')
  )
    return false;
  const tail = previous.text.slice(-12);
  if (/^[a-z]{2,}[ ,.-]|^a /.test(line.text)) return !/[:;]$/.test(tail);
  return (
    / (?:the|of|an?|to|in|for|by|with|from|our|its)$/.test(tail) ||
    (startsPage && previous.text.length > 150 && /[a-z,]$/.test(tail))
  );
}
