import { endsSentence, hasWords, isTableRow, type Line } from './line.ts';

const ITEM_HEADING = /^items? ?(\d{1,2}(?: ?\. ?\d\d)?)(?![\d,])/i;
const COVER_TITLE = /\bform [68] ?[-‑–] ?k\b/i;
const COVER_PHRASE =
  /check mark|check the appropriate box|\(17 ?CFR ?2[34]0|^\W{0,4}emerging growth company|state (?:or|of) other jurisdiction|former name,? (?:or|and|former)|exact name of (?:the )?(?:registrant|company|issuer)|date of earliest event|^(?:current report )?pursuant to section 13 or|principal executive offices?\)|telephone number, incl|name of each exchange|form 20-f.{1,40}form 40-f|12g3-2|regulation s-t rule|translation of registrant/i;
const OPENING_NOTE = /^(?:explanatory|introductory) (?:note|statement)/i;
const SIGNATURE =
  /^s ?i ?g ?n ?a ?t ?u ?r ?e ?(?:s|\(s\))?[.:]?$|^pursuant to the requirements of the securities (?:and )?(?:exchange )?act.{0,120}(?:caused|signed)/i;
const EXHIBIT_LIST =
  /^(?:\([a-d]\) ?)?(?:exhibits?(?: index| list)?|index (?:to|of) exhibits|list of exhibits)[.:]?$|^(?:(?:item ?(?:9 ?\. ?01|7)|section ?9)(?: ?\([a-d]\))?[^a-z]{1,8})(?:financial statement|exhibit)|^item ?9\.01(?:\([a-d]\))?\.?$/i;
const EXHIBIT_ENTRY = /^(?:exhibit (?:no\.? )?|ex-)?\(?\d{1,3}\b|^[*†+#[]/i;
const ABOUT_EXHIBITS = /\bexhibits?\b|\bXBRL\b|\bfurnished\b/i;
const SIGNER = /\/s\/|^(?:by|name|title|dated?) ?:/i;
const MAX_COVER_LINES = 200;
/** A longer line that names the form is prose, or a whole filing flattened to one line. */
const MAX_TITLE_LENGTH = 200;

/** Whether a document opens with the cover page of an 8-K or a 6-K. */
export function hasCoverPage(lines: Line[]): boolean {
  return (
    lines.slice(0, 15).some(({ text }) => isCoverTitle(text)) &&
    lines.slice(0, 40).some(({ text }) => COVER_PHRASE.test(text))
  );
}

/** What a form reports: no cover page, table of contents, exhibit list or signature block. */
export function formBody(lines: Line[]): Line[] {
  const body: Line[] = [];
  let isReporting = true;
  let isSigned = false;
  /** Short lines among the exhibits and signatures, which may prove to head some prose. */
  let headings: Line[] = [];
  for (const line of withoutContents(lines.slice(coverLength(lines)))) {
    const { text } = line;
    isSigned ||= SIGNATURE.test(text);
    if (SIGNATURE.test(text) || EXHIBIT_LIST.test(text)) isReporting = false;
    else if (isReporting || (itemOf(text) && !isSigned)) {
      isReporting = true;
      body.push(line);
    } else if (isNews(line)) {
      body.push(...headings.slice(-2), line);
      // A 6-K, or an old 8-K, may carry its whole press release below the signature.
      isReporting = isSigned;
    } else if (!SIGNER.test(text) && !EXHIBIT_ENTRY.test(text) && !isTableRow(text)) {
      if (!ABOUT_EXHIBITS.test(text)) headings.push(line);
      continue;
    }
    headings = [];
  }
  return body;
}

/** The number of lines on the cover page. */
export function coverLength(lines: Line[]): number {
  const opening = lines.slice(0, MAX_COVER_LINES);
  const end = opening.findIndex(
    ({ text }) =>
      opensReport(text) || SIGNATURE.test(text) || (isParagraph(text) && !COVER_PHRASE.test(text)),
  );
  if (opensReport(opening[end]?.text ?? '')) return end;
  return opening.slice(0, end < 0 ? undefined : end).findLastIndex(({ text }) => COVER_PHRASE.test(text)) + 1;
}

/** A table of contents ends where its first entry comes again, with no prose on the way. */
function withoutContents(lines: Line[]): Line[] {
  const first = itemOf(lines[0]?.text ?? '');
  const next = lines.findIndex(
    ({ text }, index) =>
      text.length > 250 || (index > 0 && (itemOf(text) ? itemOf(text) === first : endsSentence(text))),
  );
  return first && next > 1 && itemOf(lines[next]?.text ?? '') === first ? lines.slice(next) : lines;
}

function isCoverTitle(text: string): boolean {
  return text.length <= MAX_TITLE_LENGTH && COVER_TITLE.test(text) && !/\bitem \d/i.test(text);
}

function opensReport(text: string): boolean {
  return ITEM_HEADING.test(text) || OPENING_NOTE.test(text);
}

function itemOf(text: string): string | undefined {
  return ITEM_HEADING.exec(text)?.[1]?.replaceAll(' ', '');
}

function isParagraph(text: string): boolean {
  return endsSentence(text) && !isTableRow(text) && hasWords(text, 12);
}

/** Prose or figures among the exhibits and signatures that are about something else. */
function isNews({ text, isData }: Line): boolean {
  if (EXHIBIT_ENTRY.test(text) || SIGNER.test(text)) return false;
  if (isData) return / \| [$(]{0,2}\d{1,3},\d{3}/.test(text);
  return isParagraph(text) && (!ABOUT_EXHIBITS.test(text) || hasWords(text, 60));
}
