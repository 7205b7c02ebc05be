import { CELL_SEPARATOR, countWords, endsSentence, type Line, MAX_CELL_LENGTH } from './line.ts';

/** The lines within one cell. */
export type Cell = Line[];

const FIGURE = /^[~<>+\-–—−($€£¥ ]{0,5}\.?\d[\d,.]{0,24} ?(?:[)%x]|[KMB]\b|bps?\b|pts?\b|[mb]illion\b|$)/;
const OPENER = /^(?:\(?(?:[A-Z]{0,2}\$|[€£¥]) ?\(?|\()$/;
const CLOSER = /^(?:[)%]{1,3}|\) ?%|% ?\)|\)? ?(?:pts?\.?|ppts?|bps?|pp|x)\)?|(?:\[[^\]]{1,12}\])+)$/;
const BULLET = /^[•·*†‡§o>\-–—○□➢►✓☐☒]{1,3}$/;
const LIST_MARK = /^(?:\(?(?:\d{1,2}|[a-z]|[ivx]{1,4})[.)]|\[[^\]]{1,12}\])$/i;
const ITEM_MARK = /^(?:item|section) ?\d{1,2}(?:\.\d\d)?(?: ?\(\w\))?[.:]?$/i;
const NUMBER_MARK = /^\d{1,3}(?:\.\d{1,3})?[*†+#]{0,3}$/;

/** Filings use tables for figures and for layout alike. The first become rows, the second prose. */
export function tableLines(rows: Cell[][]): Line[] {
  const filled = rows.map((row) => row.filter((cell) => cell.length > 0)).filter((row) => row.length > 0);
  const texts = filled.map((row) => joinFragments(row.map((cell) => cell.map(({ text }) => text).join(' '))));
  const isData = filled.length > 1 && texts.some(hasFigures);
  return filled.flatMap((row, index) => rowLines(row, texts[index] ?? [], isData));
}

function rowLines(row: Cell[], texts: string[], isData: boolean): Line[] {
  const [first = '', second = ''] = texts;
  const isNested = row.some((cell) => cell.some(({ text }) => text.includes(CELL_SEPARATOR)));
  const isLong = texts.some((text) => text.length > MAX_CELL_LENGTH);
  if (texts.length === 1) {
    return isData && !isNested && !isProse(first)
      ? [{ text: first, isData }]
      : row.length > 1
        ? [{ text: first, isData }]
        : row.flat();
  }
  if (hasFigures(texts) && !isNested && !isLong) return [{ text: texts.join(CELL_SEPARATOR), isData }];
  const isList =
    isMark(first) && (texts.length === 2 || BULLET.test(first)) && !FIGURE.test(second.slice(-12));
  if (isList || isNested || isLong || texts.some(isProse) || (isMark(first) && texts.length === 2))
    return asProse(row);
  return [{ text: texts.join(CELL_SEPARATOR), isData }];
}

/** A mark in a cell of its own opens the paragraph beside it. */
function asProse(row: Cell[]): Line[] {
  let mark = '';
  const lines = row.flatMap((cell, index) => {
    const [head, ...rest] = cell;
    if (!head) return [];
    const opensNext = isMark(head.text) || (index === 0 && NUMBER_MARK.test(head.text));
    if (rest.length === 0 && index < row.length - 1 && opensNext) {
      mark += `${BULLET.test(head.text) && !/[*†‡]/.test(head.text) ? '•' : head.text} `;
      return [];
    }
    const opening = { ...head, text: mark + head.text };
    mark = '';
    return [opening, ...rest];
  });
  return lines;
}

function isMark(text: string): boolean {
  return BULLET.test(text) || LIST_MARK.test(text) || ITEM_MARK.test(text);
}

function isProse(text: string): boolean {
  if (text.length < 40) return false;
  return text.includes('•') || countWords(text) >= (endsSentence(text) ? 8 : 25);
}

function hasFigures(texts: string[]): boolean {
  return texts.some((text, index) => index > 0 && text.length <= 32 && FIGURE.test(text));
}

/** Accountants align digits by giving `$`, `)` and `%` cells of their own. */
export function joinFragments(texts: string[]): string[] {
  const cells: string[] = [];
  let opener = '';
  for (const text of texts) {
    if (opener === '' && OPENER.test(text)) opener = text;
    else if (
      opener === '' &&
      CLOSER.test(text) &&
      /[\d)%—–-]$/.test(cells.at(-1)?.slice(-1) ?? '') &&
      cells.length > 0 &&
      (cells.at(-1)?.length ?? 0) < 32
    ) {
      cells[cells.length - 1] += /^[a-w]/.test(text) ? ` ${text}` : text;
    } else if (opener !== '' && !/^[\d(.—–-]/.test(text)) {
      cells.push(opener, text);
      opener = '';
    } else {
      cells.push(opener + text);
      opener = '';
    }
  }
  if (opener !== '') cells.push(opener);
  return cells.map((cell) =>
    cell.length <= 32 ? cell.replace(/(?<=[$€£¥(]) (?=[\d(.—])|(?<=[\d)]) (?=[)%])/g, '') : cell,
  );
}
