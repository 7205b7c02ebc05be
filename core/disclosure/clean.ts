import { hasUnknownParts } from './calls/parts.ts';
import { withoutPublisher } from './calls/publisher.ts';
import { ruledCallLines } from './calls/ruled.ts';
import { readCallXml } from './calls/xml.ts';
import type { CleanText, Source } from './disclosure.ts';
import { EXCHANGE } from './firms.ts';
import { checkPieces, checkSourceLength, checkTextLength } from './limits.ts';
import { sourceLines } from './source-lines.ts';

/** Part of every set-up. Raise it with any change to the text that a source yields. */
export const CLEANER_VERSION = 3;

/** What a run says when its set-up is of an earlier cleaner, which is not kept. */
export function newerCleanerNotice(setUpWith: number): string | null {
  if (setUpWith >= CLEANER_VERSION) return null;
  return `The set-up was made with version ${setUpWith} of the text cleaner, and texts since the upgrade are cleaned by a newer one.`;
}

/** A ticker is metadata where it follows the name of its exchange. Anywhere else it may be a word. */
const LISTING = new RegExp(
  String.raw`(\b${EXCHANGE}[A-Za-z /]{0,24}: ?)([A-Z][A-Z.-]{0,6}(?:(?:, ?| and )[A-Z][A-Z.-]{0,6}){0,3})(?=[),;\]]|$)`,
  'gm',
);

/** The text that the agents and FinBERT read: a paragraph or a table row to a line. */
export function cleanSource(source: Source): CleanText {
  checkSourceLength(source.body.length);
  checkPieces(source.body);
  const isFiling = source.format === 'submission';
  const call = isFiling ? null : (readCallXml(source.body)?.lines ?? ruledCallLines(source.body));
  const { lines, flags } = call ? { lines: call, flags: [] } : sourceLines(source);
  const text = finish(isFiling ? lines : withoutPublisher(lines));
  return { text, flags: !isFiling && hasUnknownParts(text) ? [...flags, 'parts_unknown'] : flags };
}

function finish(lines: string[]): string {
  const text = lines.filter((line) => line !== '').join('\n');
  checkTextLength(text.length);
  if (!/[\p{L}\p{N}]/u.test(text)) return '';
  return text.replace(LISTING, (_, exchange: string, tickers: string) => exchange + tickers.toLowerCase());
}
