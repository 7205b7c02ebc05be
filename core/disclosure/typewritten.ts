import { tidy } from './characters.ts';
import { CELL_SEPARATOR, type Line, type Page } from './line.ts';
import { joinFragments } from './table.ts';

const EDGAR_TAG = /<\/?(?:TABLE|CAPTION|S|C|FN|F\d{1,2}|R)>/gi;
const RULE = /^[-=_*+ ]+$/;
const LIST_START = /^(?:[•·*o-] |\(?(?:\d{1,2}|[a-z])\) |\d{1,3}\.\d{0,2} [A-Z]|item \d)/i;
const FIGURE = /^[$€£(-]{0,3}\.?\d[\d,.]*[)%]{0,2}$|^[-—]{1,3}$/;

/** Reads fixed-width text, as EDGAR's older documents are: wrapped lines are joined, columns become rows. */
export function typewrittenPages(text: string): Page[] {
  return text.split(/<PAGE>|\f/i).map((page) =>
    page
      .replace(EDGAR_TAG, (tag) => ' '.repeat(tag.length))
      .split(/\n[^\S\n]{0,200}\n/)
      .flatMap((block) => blockLines(block.split('\n'))),
  );
}

function blockLines(rawLines: string[]): Line[] {
  const width = rawLines.reduce((widest, raw) => Math.max(widest, raw.trimEnd().length), 0);
  const rows = rawLines.map(cellsOf);
  const isData = rows.some(hasFigures);
  const lines: Line[] = [];
  let previousEnd = 0;
  rawLines.forEach((raw, index) => {
    const cells = rows[index] ?? [];
    const text = tidy(raw);
    const last = lines.at(-1);
    const isRow = hasFigures(cells) || (isData && cells.length > 1 && /\S {3}/.test(raw.trim()));
    const wouldNotFit = previousEnd + 1 + (text.split(' ', 1)[0]?.length ?? 0) > Math.max(width, 60) - 12;
    if (text === '' || (text.length > 2 && RULE.test(text))) {
      previousEnd = 0;
      return;
    }
    if (isRow) lines.push({ text: cells.join(CELL_SEPARATOR), isData: true });
    else if (last && previousEnd > 0 && wouldNotFit && !LIST_START.test(text)) {
      last.text += /[a-z]-$/i.test(rawLines[index - 1]?.trimEnd().slice(-2) ?? '') ? text : ` ${text}`;
    } else lines.push({ text, isData: false });
    previousEnd = isRow ? 0 : raw.trimEnd().length;
  });
  return lines;
}

function cellsOf(raw: string): string[] {
  return joinFragments(
    raw
      .split(/\s{2,}|\t|\.{4,}|(?<=\d\)?) (?=\$)/)
      .map(tidy)
      .filter(Boolean),
  );
}

function hasFigures(cells: string[]): boolean {
  return cells.length > 1 && FIGURE.test(cells.at(-1) ?? '');
}
