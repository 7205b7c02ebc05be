/** A paragraph or a table row. */
export interface Line {
  text: string;
  /** Part of a table of figures, and so never taken for a page header or joined to its neighbour. */
  isData: boolean;
}

export type Page = Line[];

export const CELL_SEPARATOR = ' | ';
/** Anything longer is prose, whatever stands beside it. */
export const MAX_CELL_LENGTH = 500;

/** Tells the rows of a cleaned text from its paragraphs, which may hold a stray bar. */
export function isTableRow(line: string): boolean {
  return (
    line.includes(CELL_SEPARATOR) &&
    line.split(CELL_SEPARATOR).every((cell) => cell.length <= MAX_CELL_LENGTH)
  );
}

export function countWords(text: string): number {
  return text.match(/\p{L}{2,}/gu)?.length ?? 0;
}

export function endsSentence(text: string): boolean {
  return /[.!?]["'”’)]{0,2}(?:\[[^\]]{1,12}\])?$/.test(text.slice(-20));
}
