import { countWords, endsSentence, isTableRow } from './line.ts';
import { sentenceSpans } from './sentences.ts';
import { FIGURE } from './vocabulary.ts';

/** The unit that a budget keeps or drops. */
export interface Passage {
  kind: 'heading' | 'sentence' | 'row';
  text: string;
  start: number;
  /** Where its line starts. */
  lineStart: number;
  /** What it cannot be understood without: its heading, its lead-in, or its table's column names. */
  context: Passage | undefined;
}

const MAX_PASSAGE_LENGTH = 1_000;
const MAX_HEADER_ROWS = 3;
const LIST_ENTRY = /^(?:[•·*–—-]|\[|\(\w{1,2}\))/;
const REFERS_BACK = /^(?:This|These|That|Those|It|They)\b/;
/** A cell that is an amount, and not a year or a date. */
const AMOUNT = / \| [~+($€£¥-]{0,3}(?!(?:19|20)\d\d\b|\d{1,2}\/|\d{1,2} [Ww]eeks|[1-4]Q)\d/;
const TABLE_NOTE = /^\(|\b(?:months|weeks|years?|quarters?) ended\b/i;

/** A cleaned text as headings, sentences and table rows, in order. */
export function passagesOf(text: string): Passage[] {
  const passages: Passage[] = [];
  const lines = text.split('\n');
  let heading: Passage | undefined;
  /** The last lead-in or column header, which is the context of the entries or rows below it. */
  let opener: Passage | undefined;
  let headerRows = 0;
  let lineStart = 0;
  lines.forEach((line, index) => {
    const isLabel = isHeading(line) && (TABLE_NOTE.test(line) || isBetweenRows(lines, index));
    const kind = isTableRow(line) || isLabel ? 'row' : isHeading(line) ? 'heading' : 'sentence';
    const namesColumns = kind === 'row' && !AMOUNT.test(line) && !FIGURE.test(line);
    const followsAmounts = passages.at(-1)?.kind === 'row' && headerRows === 0;
    const startsTable = namesColumns && !isLabel && followsAmounts;
    if (startsTable || (kind === 'sentence' && !LIST_ENTRY.test(line))) opener = heading;
    let context = kind === 'heading' ? undefined : opener;
    // A label between rows replaces the one before it, under the same column names.
    if (isLabel && followsAmounts && opener?.kind === 'row' && !isTableRow(opener.text))
      context = opener.context;
    if (kind !== 'row' && context?.kind === 'row') context = heading;

    let last: Passage | undefined;
    for (const [start, end] of piecesOf(line, kind === 'sentence')) {
      const words = line.slice(start, end);
      const needsLast = last && REFERS_BACK.test(words) && last.context === context;
      last = { kind, text: words, start: lineStart + start, lineStart, context: needsLast ? last : context };
      passages.push(last);
    }
    headerRows = namesColumns ? headerRows + 1 : 0;
    if (kind === 'heading') heading = last;
    const leadsIn = kind === 'sentence' && line.endsWith(':') && !LIST_ENTRY.test(line);
    if (kind === 'heading' || leadsIn || (namesColumns && headerRows <= MAX_HEADER_ROWS)) opener = last;
    lineStart += line.length + 1;
  });
  return passages;
}

function isHeading(line: string): boolean {
  if (/^item \d/i.test(line)) return line.length <= 200;
  if (line.length > 130 || LIST_ENTRY.test(line) || isTableRow(line)) return false;
  if (line.endsWith(':') || /[a-z%\d]\. /.test(line)) return countWords(line) <= 5;
  return !endsSentence(line) || (countWords(line) <= 6 && /\b(?:Inc|Corp|Co|Ltd)\.$/i.test(line));
}

function isBetweenRows(lines: string[], index: number): boolean {
  const next = lines[index + 1] ?? '';
  return (
    isTableRow(lines[index - 1] ?? '') &&
    isTableRow(next) &&
    AMOUNT.test(next) &&
    countWords(lines[index] ?? '') < 3
  );
}

function* piecesOf(line: string, isProse: boolean): Generator<[number, number]> {
  for (const [from, to] of isProse ? sentenceSpans(line) : [[0, line.length] as const]) {
    for (let start = from; start < to; ) {
      const end = start + fittingLength(line.slice(start, to), MAX_PASSAGE_LENGTH);
      yield [start, end];
      start = line[end] === ' ' ? end + 1 : end;
    }
  }
}

/** The length of the longest start of `text` within `limit` that splits no word, or else no character. Never 0. */
export function fittingLength(text: string, limit: number): number {
  if (text.length <= limit) return text.length;
  const space = text.lastIndexOf(' ', limit);
  if (space > 0 && space >= limit - 30) return space;
  const length = Math.max(limit, 1);
  if ((text.codePointAt(length - 1) ?? 0) <= 0xffff) return length;
  return length > 1 ? length - 1 : 2;
}
