import { endsSentence, hasWords, isTableRow, type Line } from './line.ts';

const CURRENT_TITLE = /\bform [68] ?[-‑–—]? ?k\b/i;
const PERIODIC_TITLE = /\bform (?:10 ?[-‑–—]? ?[kq](?:405|t|-?sb)?|[24]0 ?[-‑–—] ?f)\b/i;
const COVER_PHRASE =
  /check mark|check the appropriate box|\(17 ?CFR ?2[34]0|^\W{0,4}emerging growth company|state (?:or|of) other jurisdiction|former name,? (?:or|and|former)|exact name of (?:the )?(?:registrant|company|issuer)|date of earliest event|^(?:current report )?pursuant to section 13 or|principal executive offices?\)|telephone number, incl|name of each exchange|form 20-f.{1,40}form 40-f|12g3-2|regulation s-t rule|translation of registrant/i;
/** On a current report, these could be the news. */
const PERIODIC_PHRASE =
  /report (?:pursuant to|under) section 13|pursuant to section 12 ?\(|check (?:whether|if|one)|checking the box|rule 12b-2|non-?affiliates|\bshares\b.{0,160}\boutstanding|outstanding.{0,80}\bshares\b|incorporated (?:herein )?by reference|proxy statement|general instruction/i;
const OPENING_NOTE = /^(?:explanatory|introductory) (?:note|statement)/i;
const COMMISSION = /securities and exchange commission/i;
const MASTHEAD =
  /^\W{0,9}(?:united states|(?:u\.s\. )?securities and exchange commission)\W{0,9}(?:$|securities|washington)/i;
const FIRST_ITEM = /\b(?:Item|ITEM) \d{1,2}\.(?:\d\d)?\W{1,4}[A-Z]/;
export const MAX_COVER_LINES = 200;
const MAX_LINES_TO_TITLE = 15;
const MAX_LINES_TO_PHRASE = 40;
/** A longer line that names the form is prose, or a whole filing flattened to one line. */
const MAX_TITLE_LENGTH = 200;
/** What may stand between a flattened cover's last stock phrase and its first item. */
const MAX_COVER_TAIL = 1_000;

const ITEM_HEADING = /^(?:part [IV]{1,3}\W{1,4})?items? ?(\d{1,2}(?: ?\. ?\d\d|[a-c]\b)?)(?![\d,])/i;
export const PART_HEADING = /^part [IV]{1,3}\b(?:\W{1,4}(?:financial|other) information)?\W{0,2}$/i;
export const SIGNATURE_HEADING = /^s ?i ?g ?n ?a ?t ?u ?r ?e ?(?:s|\(s\))?[.:]?$/i;
export const SIGNING =
  /^pursuant to the requirements of (?:section 13 or 15 ?\(d\) of )?the securities (?:and )?(?:exchange )?act.{0,120}(?:caused|signed)|^in accordance with (?:section 13 or 15 ?\(d\) of |the requirements of )?the exchange act.{0,80}(?:caused|signed)/i;

/** Whether a document opens with the cover page of a current, quarterly or annual report. */
export function hasCoverPage(lines: Line[]): boolean {
  const title = titleOf(lines);
  if (!title) return false;
  return lines
    .slice(title.from, title.from + MAX_LINES_TO_PHRASE)
    .some(({ text }) => COVER_PHRASE.test(text));
}

/** Whether the form is a quarterly or annual report. */
export function isPeriodic(lines: Line[]): boolean {
  return PERIODIC_TITLE.test(titleOf(lines)?.text ?? '');
}

/** The number of lines up to the end of the cover page. */
export function coverLength(lines: Line[]): number {
  const periodic = isPeriodic(lines);
  const from = titleOf(lines)?.from ?? 0;
  let length = 0;
  /** Paragraphs of no known kind since the last stock phrase. A long cover often has one of its own wording. */
  let unknown = 0;
  for (const [step, { text }] of lines.slice(from, from + MAX_COVER_LINES).entries()) {
    if (itemOf(text) || OPENING_NOTE.test(text)) return unknown === 0 && !periodic ? from + step : length;
    if (isSignature(text)) break;
    if (COVER_PHRASE.test(text) || (periodic && PERIODIC_PHRASE.test(text)))
      [length, unknown] = [from + step + 1, 0];
    else if (isParagraph(text) && !text.endsWith(':') && ++unknown > (periodic ? 1 : 0)) break;
  }
  return length;
}

/** A form that has lost its line ends has no headings to go by, but its cover still ends at its first item. */
export function withoutFlatCover(line: string): string {
  const item = line.length > MAX_TITLE_LENGTH && COMMISSION.test(line) ? line.search(FIRST_ITEM) : -1;
  const cover = line.slice(0, Math.max(item, 0));
  const tail = cover.slice(-MAX_COVER_TAIL);
  const isCover = COMMISSION.test(cover) && /exact name of/i.test(cover);
  return isCover && (COVER_PHRASE.test(tail) || PERIODIC_PHRASE.test(tail)) ? line.slice(item) : line;
}

/** Stripping a filing of its tags leaves the values of its hidden XBRL above the cover, and may split the title. */
function titleOf(lines: Line[]): { text: string; from: number } | undefined {
  const first = lines.findIndex(({ text }) => MASTHEAD.test(text) || isParagraph(text) || itemOf(text));
  for (const from of MASTHEAD.test(lines[first]?.text ?? '') ? [first, 0] : [0]) {
    const text = lines
      .slice(from, from + MAX_LINES_TO_TITLE)
      .map(({ text }, at) => (/\bform$/i.test(text) ? `${text} ${lines[from + at + 1]?.text}` : text))
      .filter((text) => text.length <= MAX_TITLE_LENGTH && !/\bitem \d/i.test(text))
      .find((text) => CURRENT_TITLE.test(text) || PERIODIC_TITLE.test(text));
    if (text) return { text, from };
  }
  return undefined;
}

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
