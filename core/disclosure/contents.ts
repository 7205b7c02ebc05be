import { itemOf, PART_HEADING, SIGNATURE_HEADING } from './form-headings.ts';
import { endsSentence, hasWords, type Line } from './line.ts';

/** A title, then the page on which it is found. */
const PAGED = /^\D[^$]{2,250}[a-z)\].] ?(?:\|| |\.{2}) ?(?:[A-Z]-)?\d{1,3}$/i;
const DAY =
  /\b(?:january|february|march|april|may|june|july|august|september|october|november|december) \d\d?$/i;
const CONTENTS_LABEL =
  /^(?:index|contents|page(?: no\.?| number)?|exhibit index|exhibits|(?:[A-Z]-)?\d{1,3})$/i;
/** A table of small counts looks like contents too, but has none of these. */
const USUAL_ENTRY = /^(?:item \d|signature|exhibit)|discussion and analysis|financial statements/i;
const AMOUNT = /[$€£] ?[\d(]|\d,\d{3}|\d ?%/;
const MAX_LINES_BEFORE = 80;
const MAX_ENTRY_LENGTH = 250;
const MIN_PAGED_ENTRIES = 3;

/** A form's lines, from the end of its cover on, without the table of contents. */
export function withoutContents(lines: Line[]): Line[] {
  const texts = lines.map(({ text }) => text);
  const start = texts.slice(0, MAX_LINES_BEFORE).findIndex((text) => itemOf(text) || isPaged(text));
  const length = start < 0 ? 0 : contentsLength(texts.slice(start));
  if (length === 0) return lines;
  const above = texts.slice(0, start).findLastIndex((text) => !isLabel(text)) + 1;
  return [...lines.slice(0, above), ...lines.slice(start + length)];
}

/** Entries come one after another with no prose between, and either give pages or head the report again. */
function contentsLength(texts: string[]): number {
  const end = texts.findIndex((text, index) => isContent(text, texts[index - 1] ?? ''));
  const run = texts.slice(0, end < 0 ? undefined : end);
  const items = run.map(itemOf);
  const first = items.find(Boolean);
  const comesLater =
    first !== undefined && texts.some((text, at) => at >= run.length && itemOf(text) === first);
  const again = items.lastIndexOf(first);
  // Part II of a 10-Q counts from 1 again, so a repeat may be only another entry.
  const reopens =
    first && again > items.indexOf(first) && (!comesLater || !items.slice(again + 1).some(Boolean));
  if (reopens) return again;
  const entries = run.map((text) => isPaged(text) || SIGNATURE_HEADING.test(text));
  const last = items.findLastIndex(Boolean);
  const paged = run.filter(isPaged);
  if (!comesLater && paged.length >= MIN_PAGED_ENTRIES && paged.some((text) => USUAL_ENTRY.test(text)))
    return entries.lastIndexOf(true) + 1;
  const isList = last > items.indexOf(first) || entries.includes(true);
  return comesLater && isList ? Math.max(last, entries.lastIndexOf(true)) + 1 : 0;
}

function isContent(text: string, above: string): boolean {
  if (text.length > MAX_ENTRY_LENGTH || AMOUNT.test(text)) return true;
  const isTitle = itemOf(text) || PART_HEADING.test(text) || (itemOf(above) && !hasWords(above, 2));
  return !isTitle && endsSentence(text) && !/\b(?:Inc|Corp|Co|Ltd|No)\.$/i.test(text);
}

function isPaged(text: string): boolean {
  return PAGED.test(text) && !DAY.test(text) && !AMOUNT.test(text);
}

function isLabel(text: string): boolean {
  return text.split(' | ').every((cell) => CONTENTS_LABEL.test(cell) || PART_HEADING.test(cell));
}
