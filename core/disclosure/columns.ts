import { CELL_SEPARATOR } from './line.ts';

/** A cell's text and the grid columns `[from, to)` that it covers. */
export interface Entry {
  text: string;
  from: number;
  to: number;
}

const MAX_FIGURE_LENGTH = 32;
const MAX_ALIGNED_COLUMNS = 40;
const FIGURE =
  /^[~<>+\-–—−($€£¥ ]{0,5}\.?\d[\d,.]{0,24} ?(?:[)%x[]|\([a-z]\)|(?:[-–]|to) |[KMB]\b|bps?\b|pts?\b|[mb]illion\b|$)/;
const RANGE_SIGN = /^(?:[-–]|to)$/;
const MAX_RANGE_GAP = 12;
const OPENER = /^(?:\(?(?:[A-Z]{0,2}\$|[€£¥]) ?\(?|\()$/;
const AMOUNT_START = /^[\d(.—–-]/;
const AMOUNT_END = /[\d)\]%—–-]$/;
const CLOSER =
  /^(?:[)%][ )%]{0,3}|\)? ?(?:pts?\.?|ppts?|bps?|pp|x)\)?)?(?: ?\[[^\]]{1,12}\]| ?\([a-z]\)){0,3}$/;
const INNER_SPACE = /(?<=[$€£¥(]) (?=[\d(.—])|(?<=[\d)]) (?=[)%])/g;

/** Whether a row has a number anywhere but in its label. */
export function hasFigures(row: Entry[]): boolean {
  return row.some(({ text }, index) => index > 0 && isFigure(text));
}

function isFigure(text: string): boolean {
  return text.length <= MAX_FIGURE_LENGTH && FIGURE.test(text);
}

/** Accountants align digits by giving `$`, `)` and `%` cells of their own. */
export function joinFragments(row: Entry[]): Entry[] {
  const joined: Entry[] = [];
  for (const entry of row) {
    const last = joined.at(-1);
    if (last && belongTogether(last.text, entry.text)) {
      last.text += /^\(?[a-w]/.test(entry.text) ? ` ${entry.text}` : entry.text;
      last.to = entry.to;
    } else joined.push({ ...entry });
  }
  for (const entry of joined) {
    if (entry.text.length <= MAX_FIGURE_LENGTH) entry.text = entry.text.replace(INNER_SPACE, '');
  }
  return joined;
}

function belongTogether(left: string, right: string): boolean {
  if (left.length > MAX_FIGURE_LENGTH) return false;
  if (right === ')' && /^\([a-z]$/.test(left)) return true;
  if (OPENER.test(left)) return AMOUNT_START.test(right);
  // A lone % after a label such as "Growth (a)" names the row's unit, so an amount must precede it.
  return AMOUNT_END.test(left) && !/[a-z]{4}/i.test(left) && CLOSER.test(right);
}

/** The grid columns in which something other than a dash begins. */
export function columnStarts(rows: Entry[][]): Set<number> {
  return new Set(
    rows.flatMap((row) => row.filter(({ text }) => !RANGE_SIGN.test(text)).map(({ from }) => from)),
  );
}

/** A dash between two figures means nil if its column has a name or figures of its own, and otherwise a range. */
export function joinRanges(row: Entry[], starts: Set<number>): Entry[] {
  const joined: Entry[] = [];
  for (const high of row) {
    const [low, sign] = [joined.at(-2), joined.at(-1)];
    if (low && sign && RANGE_SIGN.test(sign.text) && isRange(low, sign, high, starts)) {
      joined.splice(-2, 2, { text: `${low.text} ${sign.text} ${high.text}`, from: low.from, to: high.to });
    } else joined.push(high);
  }
  return joined;
}

function isRange(low: Entry, sign: Entry, high: Entry, starts: Set<number>): boolean {
  const gap = high.from - low.to;
  if (gap > MAX_RANGE_GAP || low.text === high.text || !isFigure(low.text) || !isFigure(high.text))
    return false;
  return (
    sign.text === 'to' ||
    !Array.from({ length: gap }, (_, step) => low.to + step).some((column) => starts.has(column))
  );
}

/** A row as one line. A blank among its figures stays a cell, or those after it would slide a period to the left. */
export function rowText(row: Entry[], columns: Entry[] = []): string {
  const places = columns.length > MAX_ALIGNED_COLUMNS ? [] : row.map((entry) => onlyColumnOf(entry, columns));
  const isAligned = places.length > 0 && places.every((place, index) => place > (places[index - 1] ?? -1));
  const cells = row.map(({ text }, index) => {
    const blanks = isAligned && index > 0 ? (places[index] ?? 0) - (places[index - 1] ?? 0) - 1 : 0;
    return '| '.repeat(blanks) + text;
  });
  return cells.join(CELL_SEPARATOR);
}

function onlyColumnOf(entry: Entry, columns: Entry[]): number {
  const overlaps = ({ from, to }: Entry): boolean => from < entry.to && entry.from < to;
  const first = columns.findIndex(overlaps);
  return first === columns.findLastIndex(overlaps) ? first : -1;
}
