import { columnStarts, type Entry, hasFigures, joinFragments, joinRanges, rowText } from './columns.ts';
import { endsSentence, hasWords, isTableRow, type Line, MAX_CELL_LENGTH } from './line.ts';

export interface Cell {
  lines: Line[];
  columnSpan: number;
}

interface Row {
  /** The lines of each cell that has any. */
  cells: Line[][];
  entries: Entry[];
  /** Less than its neighbours' where a cell of an earlier row reaches down into it. */
  width: number;
}

const BULLET = /^[•·§o>\-–—○□➢►✓]$/;
const MARK =
  /^(?:[*†‡]{1,3}|\(?(?:\d{1,2}|[a-z]|[ivx]{1,4})[.)]|\[[^\]]{1,12}\]|(?:item|section) ?\d{1,2}(?:\.\d\d|[a-c])?(?: ?\(\w\))?[.:]?)$/i;
const EXHIBIT_NUMBER = /^(?:exhibit (?:no\. )?)?\d{1,3}(?:\.\d{1,3})?[*†+#]{0,3}$/i;

/** Filings use tables for figures and for layout alike. The first become rows, the second prose. */
export function tableLines(grid: Cell[][]): Line[] {
  const rows = grid.map(rowOf).filter(({ cells }) => cells.length > 0);
  const starts = columnStarts(rows.map(({ entries }) => entries));
  for (const row of rows) row.entries = joinRanges(row.entries, starts);
  const withFigures = rows.filter(({ entries }) => hasFigures(entries));
  const [fullest] = withFigures.toSorted((a, b) => b.entries.length - a.entries.length);
  // A page footer is often a table too, with a row or two and no figure but the page's number.
  const isFigures =
    withFigures.length > 1 || withFigures.some(({ entries }) => hasFigures(withoutPageNumber(entries)));
  const isGrid = isFigures || rows.filter(({ entries }) => entries.length > 1).length > 2;
  // What stands above the first row of several cells is a title, and may be a page header.
  const titles = rows.findIndex(({ entries }) => entries.length > 1);
  return rows.flatMap((row, index) => {
    const isData = isGrid && index >= titles;
    if (isLayout(row, isData && isFigures)) return asProse(row.cells);
    const columns = hasFigures(row.entries) && row.width === fullest?.width ? fullest.entries : [];
    return [{ text: rowText(row.entries, columns), isData }];
  });
}

function rowOf(cells: Cell[]): Row {
  const entries: Entry[] = [];
  let width = 0;
  for (const { lines, columnSpan } of cells) {
    if (lines.length > 0) {
      entries.push({ text: lines.map(({ text }) => text).join(' '), from: width, to: width + columnSpan });
    }
    width += columnSpan;
  }
  const filled = cells.map(({ lines }) => lines).filter((lines) => lines.length > 0);
  return { cells: filled, entries: joinFragments(entries), width };
}

function withoutPageNumber(entries: Entry[]): Entry[] {
  return /^\d{1,3}$/.test(entries.at(-1)?.text ?? '') ? entries.slice(0, -1) : entries;
}

function isLayout({ cells, entries }: Row, isAmongFigures: boolean): boolean {
  const holdsTable = cells.some((lines) => lines.some((line) => line.isData && isTableRow(line.text)));
  if (holdsTable || entries.some(({ text }) => text.length > MAX_CELL_LENGTH)) return true;
  const first = entries[0]?.text ?? '';
  if (entries.length === 2 && (first === '•' || (isMark(first) && !isAmongFigures))) return true;
  if (isAmongFigures && hasFigures(entries)) return false;
  if (cells.length === 1 && !isAmongFigures) return true;
  return (entries.length === 2 && isMark(first)) || entries.some(({ text }) => isProse(text));
}

/** A mark in a cell of its own opens the paragraph beside it. */
function asProse(cells: Line[][]): Line[] {
  const lines: Line[] = [];
  let marks = '';
  cells.forEach(([head, ...rest], index) => {
    if (!head) return;
    const opensNext = isMark(head.text) || (index === 0 && EXHIBIT_NUMBER.test(head.text));
    if (opensNext && rest.length === 0 && index < cells.length - 1) {
      marks += BULLET.test(head.text) ? '• ' : `${head.text} `;
      return;
    }
    for (const line of [{ ...head, text: marks + head.text }, ...rest]) lines.push(line);
    marks = '';
  });
  return lines;
}

function isMark(text: string): boolean {
  return BULLET.test(text) || MARK.test(text);
}

function isProse(text: string): boolean {
  return text.includes('•') || (text.length >= 24 && hasWords(text, endsSentence(text) ? 5 : 25));
}
