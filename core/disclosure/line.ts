/** A paragraph or a table row. */
export interface Line {
  text: string;
  /** Part of a table of figures, and so never taken for a page header or joined to its neighbour. */
  isData: boolean;
}

export type PageLines = Line[];

export const CELL_SEPARATOR = ' | ';
/** Anything longer is prose, whatever stands beside it. */
export const MAX_CELL_LENGTH = 500;

const WORD = /\p{L}{2,}/gu;

/** Tells the rows of a cleaned text from its paragraphs, which may hold a stray bar. */
export function isTableRow(line: string): boolean {
  return (
    line.includes(CELL_SEPARATOR) &&
    line.split(CELL_SEPARATOR).every((cell) => cell.length <= MAX_CELL_LENGTH)
  );
}

/** Stops counting as soon as it knows. */
export function hasWords(text: string, count: number): boolean {
  if (text.length < count * 3 - 1) return false;
  WORD.lastIndex = 0;
  let found = 0;
  while (found < count && WORD.test(text)) found++;
  return found === count;
}

export function endsSentence(text: string): boolean {
  return /[.!?]["'”’)]{0,2}(?:\[[^\]]{1,12}\])?$/.test(text.slice(-20));
}
