import { endsSentence, hasWords, isTableRow } from './line.ts';
import { sentenceSpans } from './sentences.ts';
import { BOILERPLATE, FIGURE } from './vocabulary.ts';

/** The unit that a budget keeps or drops. */
export interface Passage {
  /** A `caption` is any line of a table that has no amounts: its unit, its column names, a label. */
  kind: 'heading' | 'sentence' | 'caption' | 'row';
  text: string;
  start: number;
  /** Where its line starts. */
  lineStart: number;
  /** What it cannot be understood without: its heading, its lead-in, or its table's column names. */
  context: Passage | undefined;
  /** It is never cut short, as half of a call's exchange would mislead. */
  isWhole?: boolean;
}

const MAX_PASSAGE_LENGTH = 1_000;
/** A passage brings at most this many others with it. */
const MAX_CONTEXT = 6;
const LIST_ENTRY = /^(?:[•·*–—-]|\[|\(\w{1,2}\))/;
const REFERS_BACK = /^(?:This|These|That|Those|It|They)\b/;
/** A cell that is an amount, and not a year or a date. */
const AMOUNT = /\| [~+($€£¥-]{0,3}(?!(?:19|20)\d\d\b|\d{1,2}\/|\d{1,2} [Ww]eeks|[1-4]Q)\d/;
const ADJUSTMENTS = /\b(?:costs|expenses|adjustments|less|add)\b/i;
const PROFIT = /\b(?:income|earnings|profit|margin|EPS|EBITDA)\b/i;
const TABLE_NOTE = /^\(|\b(?:months|weeks|years?|quarters?) ended\b/i;

/** `label` is a short line within a table, such as "Diluted:"; `note` gives a table's unit or period. */
type Role =
  'heading' | 'subheading' | 'lead-in' | 'paragraph' | 'entry' | 'note' | 'columns' | 'label' | 'amounts';

const KINDS: Record<Role, Passage['kind']> = {
  heading: 'heading',
  subheading: 'heading',
  'lead-in': 'sentence',
  paragraph: 'sentence',
  entry: 'sentence',
  note: 'caption',
  columns: 'caption',
  label: 'caption',
  amounts: 'row',
};

/** A line is read under the nearest line above it that has a lower level. */
const LEVELS: Record<Role, number> = {
  heading: 0,
  subheading: 1,
  'lead-in': 2,
  paragraph: 2,
  entry: 3,
  note: 3,
  columns: 4,
  label: 5,
  amounts: 6,
};

interface Opener {
  passage: Passage;
  level: number;
}

/** A cleaned text as headings, sentences and table rows, in order. */
export function passagesOf(text: string): Passage[] {
  const passages: Passage[] = [];
  const lines = text.split('\n');
  /** The lines that those below are read under, outermost first. */
  const open: Opener[] = [];
  let previous: Role | undefined;
  let lineStart = 0;
  lines.forEach((line, index) => {
    const role = roleOf(line, previous, lines[index + 1] ?? '');
    const kind = KINDS[role];
    const level = LEVELS[role];
    // Column names run over several rows, and a short heading over two lines, as "Outlook" and "Full Year".
    const continues =
      role === previous &&
      (role === 'heading' ? isTopHeading(open.at(-1)?.passage) : role === 'columns' || role === 'note');
    while (!(continues && open.length < MAX_CONTEXT) && (open.at(-1)?.level ?? -1) >= level) open.pop();
    if (role === 'amounts' && previous === 'amounts' && endsLabel(open.at(-1), lines[index - 1] ?? '', line))
      open.pop();
    const context = open.at(-1)?.passage;

    let last: Passage | undefined;
    for (const [start, end] of piecesOf(line, kind === 'sentence')) {
      const words = line.slice(start, end);
      const needsLast = last && REFERS_BACK.test(words) && last.context === context;
      last = { kind, text: words, start: lineStart + start, lineStart, context: needsLast ? last : context };
      passages.push(last);
    }
    if (last && role !== 'paragraph' && role !== 'entry' && role !== 'amounts')
      open.push({ passage: last, level });
    previous = role;
    lineStart += line.length + 1;
  });
  return passages;
}

function roleOf(line: string, previous: Role | undefined, next: string): Role {
  if (isTableRow(line)) return AMOUNT.test(line) || FIGURE.test(line) ? 'amounts' : 'columns';
  if (LIST_ENTRY.test(line)) return 'entry';
  if (!isHeading(line)) return line.endsWith(':') ? 'lead-in' : 'paragraph';
  const isInTable = previous !== undefined && LEVELS[previous] >= LEVELS.columns;
  if (TABLE_NOTE.test(line) && !FIGURE.test(line)) return previous === 'columns' ? 'columns' : 'note';
  if (isInTable && AMOUNT.test(next) && (previous !== 'amounts' || line.endsWith(':') || !hasWords(line, 3)))
    return 'label';
  return line.endsWith(':') ? 'subheading' : 'heading';
}

function isHeading(line: string): boolean {
  if (/^item \d/i.test(line)) return line.length <= 200 && !/[a-z]\. .{0,200}[a-z]\.$/.test(line);
  if (line.length > 130) return false;
  if (line.endsWith(':') || /[a-z%\d]\. /.test(line)) return !hasWords(line, 6) && !endsSentence(line);
  return !endsSentence(line) || (!hasWords(line, 7) && /\b(?:Inc|Corp|Co|Ltd)\.$/i.test(line));
}

/** Nothing marks the end of a label's rows, but a total closes them, and a profit is never one of the costs. */
function endsLabel(opener: Opener | undefined, above: string, row: string): boolean {
  if (opener?.level !== LEVELS.label || /\d/.test(opener.passage.text)) return false;
  return /^total/i.test(above) || (ADJUSTMENTS.test(opener.passage.text) && PROFIT.test(row.slice(0, 40)));
}

function isTopHeading(passage: Passage | undefined): boolean {
  if (!passage || passage.context) return false;
  return /^[^\d-]{1,40}$/.test(passage.text) && !BOILERPLATE.test(passage.text);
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
