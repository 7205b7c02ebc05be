import { endsSentence, isTableRow, type Line, type PageLines } from './line.ts';

const PAGE_NUMBER = /^(?:page )?[-–—(]? ?(?:[A-Z] ?- ?)?(?:\d{1,3}|[ivx]{1,4})(?: of \d{1,3})? ?[-–—).]?$/i;
const NUMBER_IN_MARGIN = /\bpage \d{1,3}\b|^\d{1,3} \| | \| \d{1,3}$|(?<=[a-z] ?[-–/] ?)\d{1,3}$/gi;
/** These are never content, wherever they stand. */
const FURNITURE =
  /^(?:page \d{1,3}(?: of \d{1,3})?|[-–—] ?\d{1,3} ?[-–—]|[-–—( ]{1,4}(?:more|continued on (?:following|next) page)[-–—) ]{1,4}|table of contents|[-–—_=*#~•·☐☒.…\u2500-\u257f ]+)$/i;
/** A table's unit is repeated at the top of each page, and each table needs it. */
const UNIT = /\bin (?:thousands|millions|billions)\b/i;
/** The first of these may be only an entry in the contents. `formBody` knows a true repeat. */
const ITEM_TITLE = /^item ?\d[\d.]{0,4}[a-c]?\W{1,4}[a-z]{3}/i;
const MAX_MARGIN_LINES = 6;
const MAX_NUMBERED_LENGTH = 200;
/** "year- over-year" is left by a line break; "short- and long-term" is meant. */
const BROKEN_HYPHEN = /(?<=[A-Za-z]{2}-) (?!(?:and|n?or|to|vs|versus|through|but|as)\b)(?=[A-Za-z])/g;
const RAISED_NUMERATOR = /(?<=\d) ?\[(\d{1,2})\] ?[/⁄] ?(?=\d)/g;
const GLUED_MARK = /^(?:•(?! )|\(\w{1,2}\)(?=[A-Z“]))/;
const LONE_MARK = /^(?:\((?:\d{1,2}|[a-z])\)|\[\w{1,2}\]|item \d\.\d\d\.?|item \d{1,2}[a-c]?\.)$/i;
const UNFINISHED = / (?:the|of|an?|to|in|for|by|with|from|our|its)$/;

/** One run of lines, with the sentences that a layout has split made whole. */
export function joinPages(pages: PageLines[]): Line[] {
  return mendParagraphs(pageBodies(pages));
}

/** Pages without their rules and numbers, and with each running header or footer only once. */
export function pageBodies(pages: PageLines[]): PageLines[] {
  const bodies = pages.map((page) => page.filter(({ text, isData }) => isData || !FURNITURE.test(text)));
  return bodies.length > 1 ? trimMargin(trimMargin(bodies, 'top'), 'bottom') : bodies;
}

/** Peels lines off one edge of the pages for as long as they repeat there. */
function trimMargin(pages: PageLines[], edge: 'top' | 'bottom'): PageLines[] {
  const margins = pages.map((page) => {
    const lines = edge === 'top' ? page.slice(0, MAX_MARGIN_LINES) : page.slice(-MAX_MARGIN_LINES).reverse();
    const data = lines.findIndex(({ isData }) => isData);
    return lines.slice(0, data < 0 ? undefined : data).map((line) => ({ line, key: marginKey(line.text) }));
  });
  const firstWith = new Map<string, Line>();
  const repeated = new Set<string>();
  const numbered = new Set<string>();
  for (const { line, key } of margins.flat()) {
    const first = firstWith.get(key) ?? line;
    firstWith.set(key, first);
    if (first !== line) repeated.add(key);
    if (first.text !== line.text) numbered.add(key);
  }
  return pages.map((page, index) => {
    const dropped = new Set<Line>();
    for (const { line, key } of margins[index] ?? []) {
      const isRunning = repeated.has(key) && !UNIT.test(key) && !ITEM_TITLE.test(key);
      if (!isRunning && !PAGE_NUMBER.test(line.text)) break;
      // The first of a kind may be the only place that names the firm or the period.
      if (firstWith.get(key) !== line || numbered.has(key) || PAGE_NUMBER.test(line.text)) dropped.add(line);
    }
    return page.filter((line) => !dropped.has(line));
  });
}

function marginKey(text: string): string {
  return text.length > MAX_NUMBERED_LENGTH ? text : text.replace(NUMBER_IN_MARGIN, '');
}

/** Joins what a page break, or a line-by-line layout, has split in the middle of a sentence. */
function mendParagraphs(pages: PageLines[]): Line[] {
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
  return lines.map(({ text, isData }) => ({ text: mendWords(text), isData }));
}

function mendWords(text: string): string {
  const joined = text.includes('- ') ? text.replace(BROKEN_HYPHEN, '') : text;
  return (joined.includes(']') ? joined.replace(RAISED_NUMERATOR, ' $1/') : joined).replace(
    GLUED_MARK,
    '$& ',
  );
}

function continues(previous: Line, line: Line, startsPage: boolean): boolean {
  if (previous.isData || line.isData) return false;
  if (/^(?:•|\[|item \d)/i.test(line.text) || isTableRow(previous.text) || isTableRow(line.text))
    return false;
  if (LONE_MARK.test(previous.text)) return true;
  if (previous.text.length < 50 || endsSentence(previous.text)) return false;
  const tail = previous.text.slice(-12);
  if (/^[a-z]{2,}[ ,.-]|^a /.test(line.text)) return !/[:;]$/.test(tail);
  return UNFINISHED.test(tail) || (startsPage && previous.text.length > 150 && /[a-z,]$/.test(tail));
}
