import { tidy } from './characters.ts';
import { type Entry, hasFigures, joinFragments, rowText } from './columns.ts';
import { checkTextLength } from './limits.ts';
import { endsSentence, type Line, type PageLines } from './line.ts';

const EDGAR_TAG = /<\/?(?:TABLE|CAPTION|S|C|FN|F\d{1,2}|R)>/gi;
const RULE = /^[-=_*+.…\u2500-\u257f ]+$/;
const LIST_START = /^(?:[•·*o-] |\(?(?:\d{1,2}|[a-z])\) |\d{1,3}\.\d{0,2} [A-Z]|item \d)/i;
const COLUMN_GAP = /\s{3,}|\t|\.{4,}|(?<=[\d)%]) {1,2}(?=\$)|(?<=\d[)%]?) {2}(?=\(?\d)/;
const MIN_WIDTH = 60;
const MAX_WIDTH = 200;
const RAGGED_MARGIN = 13;
const MAX_OVERRUN = 1.2;
const MAX_INDENT = 12;

/** Reads fixed-width text, as EDGAR's older documents are: wrapped lines are joined, columns become rows. */
export function typewrittenPages(text: string): PageLines[] {
  checkTextLength(text.length);
  return text.split(/<PAGE>|\f/i).map((page) =>
    page
      .replace(/\r\n?/g, '\n')
      .replace(EDGAR_TAG, (tag) => ' '.repeat(tag.length))
      .split(/\n[^\S\n]{0,200}\n/)
      .flatMap((block) => blockLines(block.split('\n').map((raw) => raw.trimEnd()))),
  );
}

/** Whether lines stop at a margin, and not at the end of a paragraph. Rules and rows do not count. */
export function isWrapped(lines: string[]): boolean {
  const runOn = runningOn(lines).length;
  if (runOn === 0) return false;
  const full = lines
    .map((line) => line.trim())
    .filter(
      (line) => line.length > MIN_WIDTH - RAGGED_MARGIN && !RULE.test(line) && !/\s{3}\S{1,20}$/.test(line),
    );
  return runOn * 10 > full.length && runOn > full.filter((line) => line.length > MAX_WIDTH).length;
}

/** The full lines whose sentence plainly goes on in the next. */
function runningOn(lines: string[]): string[] {
  return lines.filter((line, index) => {
    const text = line.trim();
    const isFull = text.length > MIN_WIDTH - RAGGED_MARGIN && text.length <= MAX_WIDTH;
    return isFull && !endsSentence(text) && !RULE.test(text) && /^\s*[a-z]/.test(lines[index + 1] ?? '');
  });
}

/** The margin of a block. A rule, an address or a wide row that overruns the prose does not set it. */
function widthOf(block: string[]): number {
  const lengths = runningOn(block)
    .map(({ length }) => length)
    .sort((a, b) => a - b);
  const limit = (lengths[lengths.length >> 1] ?? MAX_WIDTH) * MAX_OVERRUN;
  return block.reduce(
    (widest, { length }) => (length > limit ? widest : Math.max(widest, length)),
    MIN_WIDTH,
  );
}

function blockLines(block: string[]): Line[] {
  const width = widthOf(block);
  const rows = block.map(entriesOf);
  const isTable = rows.some(endsInFigure);
  const lines: Line[] = [];
  /** The line above, if it was prose. */
  let above = '';
  block.forEach((raw, index) => {
    const row = rows[index] ?? [];
    const text = tidy(raw);
    const last = lines.at(-1);
    const isRow = row.length > 1 && (endsInFigure(row) || isTable || /\S {5}/.test(raw)) && !isListEntry(row);
    const isBlank = text === '' || (text.length > 2 && RULE.test(text));
    // A line that stopped short of the margin, with room for the next word, was ended on purpose.
    const wasWrapped =
      above !== '' &&
      (above.length <= width || !endsSentence(above)) &&
      !isCentred(above, width) &&
      above.length + `${text} `.indexOf(' ') > width - RAGGED_MARGIN;
    if (isRow && !isBlank) lines.push({ text: rowText(row), isData: isTable });
    else if (last && wasWrapped && !isBlank && !LIST_START.test(text)) {
      last.text += /\w-$/.test(above.slice(-2)) ? text : ` ${text}`;
    } else if (!isBlank) lines.push({ text, isData: false });
    above = isRow || isBlank ? '' : raw;
  });
  return lines;
}

/** A centred title may reach the margin, but it does not run on. */
function isCentred(raw: string, width: number): boolean {
  const indent = raw.search(/\S/);
  return indent > MAX_INDENT && Math.abs(width - raw.length - indent) <= RAGGED_MARGIN;
}

function entriesOf(raw: string): Entry[] {
  const texts = raw.split(COLUMN_GAP).map(tidy).filter(Boolean);
  return joinFragments(texts.map((text, index) => ({ text, from: index, to: index + 1 })));
}

function endsInFigure(row: Entry[]): boolean {
  return hasFigures(row.slice(-2));
}

function isListEntry(row: Entry[]): boolean {
  return !endsInFigure(row) && LIST_START.test(row.map(({ text }) => text).join(' '));
}
