import { endsSentence, hasWords, isTableRow } from './line.ts';

const ITEM_HEADING = /^(?:part [IV]{1,3}\W{1,4})?items? ?(\d{1,2}(?: ?\. ?\d\d|[a-c]\b)?)(?![\d,])/i;
export const PART_HEADING = /^part [IV]{1,3}\b(?:\W{1,4}(?:financial|other) information)?\W{0,2}$/i;
export const SIGNATURE_HEADING = /^s ?i ?g ?n ?a ?t ?u ?r ?e ?(?:s|\(s\))?[.:]?$/i;
export const SIGNING =
  /^pursuant to the requirements of (?:section 13 or 15 ?\(d\) of )?the securities (?:and )?(?:exchange )?act.{0,120}(?:caused|signed)|^in accordance with (?:section 13 or 15 ?\(d\) of |the requirements of )?the exchange act.{0,80}(?:caused|signed)/i;

/** The number of the item that a line heads, as `2.02` or `1a`. */
export function itemOf(text: string): string | undefined {
  return ITEM_HEADING.exec(text)?.[1]?.replaceAll(' ', '').toLowerCase();
}

export function isSignature(text: string): boolean {
  return SIGNATURE_HEADING.test(text) || SIGNING.test(text);
}

/** Prose, which may lead into a list or a table. */
export function isParagraph(text: string): boolean {
  return (endsSentence(text) || text.endsWith(':')) && !isTableRow(text) && hasWords(text, 12);
}
