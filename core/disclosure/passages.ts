import { isTableRow } from './line.ts';
import { sentenceSpans } from './sentences.ts';

/** The unit that a budget keeps or drops: a sentence, a heading or a table row. */
export interface Passage {
  start: number;
  end: number;
  /** Where its line starts. */
  lineStart: number;
}

const MAX_PASSAGE_LENGTH = 1_000;

export function passagesOf(text: string): Passage[] {
  const passages: Passage[] = [];
  let lineStart = 0;
  for (const line of text.split('\n')) {
    for (const [from, to] of isTableRow(line) ? [[0, line.length] as const] : sentenceSpans(line)) {
      for (let start = from; start < to; ) {
        const end = start + fittingLength(line.slice(start, to), MAX_PASSAGE_LENGTH);
        passages.push({ start: lineStart + start, end: lineStart + end, lineStart });
        start = line[end] === ' ' ? end + 1 : end;
      }
    }
    lineStart += line.length + 1;
  }
  return passages;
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
