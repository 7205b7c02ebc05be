import {
  coverLength,
  isParagraph,
  isPeriodic,
  isSignature,
  itemOf,
  PART_HEADING,
  SIGNATURE_HEADING,
  SIGNING,
} from './cover.ts';
import { endsSentence, hasWords, isTableRow, type Line } from './line.ts';

const EXHIBIT_LIST =
  /^(?:\([a-d]\) ?)?(?:exhibits?(?: index| list)?|index (?:to|of) exhibits|list of exhibits)[.:]?$/i;
const CURRENT_EXHIBIT_ITEM =
  /^(?:(?:item ?(?:9 ?\. ?01|7)|section ?9)(?: ?\([a-d]\))?[^a-z]{1,8})(?:financial statement|exhibit)|^item ?9\.01(?:\([a-d]\))?\.?$/i;
/** What closes a quarterly or annual report. Its statements may stand before, between or after these. */
const PERIODIC_CLOSING =
  /^item ?\d{1,2}[^a-z]{1,8}exhibits?\b|^(?:\(\w\) ?)?\(?3[.)] ?exhibits\b|^exhibit (?:no\.?|number)(?: \|)? (?:exhibit )?description|^powers? of attorney$|^I, .{3,120}certify/i;
/** Above the signatures, this may head a passage on a product's approvals. */
const CERTIFICATION = /^certifications?(?:$| of (?:the )?(?:chief|principal)| pursuant)/i;
/** The wording of powers of attorney and certifications. */
const ATTESTATION =
  /\bregistrant|\bcertif(?:y|ies|ication|ying)|attorneys?-in-fact|\bthe undersigned|\b(?:this (?:annual |quarterly )?|the )report\b|^\(?[a-d][.)] |\bschedules\b.{0,80}omitted|incorporated (?:herein )?by reference/i;
const EXHIBIT_ENTRY = /^(?:exhibit (?:no\.? )?|ex-)?\(?\d{1,3}\b|^[*†+#[]/i;
const ABOUT_EXHIBITS = /\bexhibits?\b|\bXBRL\b|\bfurnished\b/i;
const SIGNER = /\/s\/|^(?:by|name|title|dated?) ?:/i;
const MAX_LINES_TO_SIGNER = 12;
/** An auditor's opinion uses the same words as a certification, and more of them. */
const MAX_ATTESTATION_WORDS = 250;

/** A title, then the page on which it is found. */
const PAGED = /^\D[^$]{2,250}[a-z)\].] ?(?:\|| |\.{2}) ?(?:[A-Z]-)?\d{1,3}$/i;
const DAY =
  /\b(?:january|february|march|april|may|june|july|august|september|october|november|december) \d\d?$/i;
const CONTENTS_LABEL =
  /^(?:index|contents|page(?: no\.?| number)?|exhibit index|exhibits|(?:[A-Z]-)?\d{1,3})$/i;
/** A table of small counts looks like contents too, but has none of these. */
const USUAL_ENTRY = /^(?:item \d|signature|exhibit)|discussion and analysis|financial statements/i;
const AMOUNT = /[$€£] ?[\d(]|\d,\d{3}|\d ?%/;
const MAX_LINES_BEFORE = 80;
const MAX_ENTRY_LENGTH = 250;
const MIN_PAGED_ENTRIES = 3;

/** What a form reports: no cover page, table of contents, exhibit list, signature block or certification. */
export function formBody(form: Line[]): Line[] {
  const periodic = isPeriodic(form);
  const closing = periodic ? PERIODIC_CLOSING : CURRENT_EXHIBIT_ITEM;
  const lines = withoutContents(form.slice(coverLength(form)));
  const body: Line[] = [];
  let isReporting = true;
  let isSigned = false;
  let itemHeading = '';
  /** Short lines among the exhibits and signatures, which may prove to head some prose. */
  let headings: Line[] = [];
  for (const [index, line] of lines.entries()) {
    const { text } = line;
    if (isSignature(text)) {
      if (signs(lines.slice(index, index + MAX_LINES_TO_SIGNER))) [isSigned, isReporting] = [true, false];
    } else if (EXHIBIT_LIST.test(text) || closing.test(text)) isReporting = false;
    else if (periodic && isSigned && CERTIFICATION.test(text)) isReporting = false;
    else if (itemOf(text) && (isReporting || periodic || !isSigned)) {
      // An item's heading may run at the top of each of its pages.
      if (text !== itemHeading) body.push(line);
      [itemHeading, isReporting] = [text, true];
    } else if (isReporting) body.push(line);
    else if (isNews(line) && !(periodic && isAttestation(text))) {
      body.push(...headings.slice(-2), line);
      // A 6-K or an old 8-K may carry its whole press release below the signature, and a 10-K its statements.
      isReporting = isSigned || periodic;
    } else if (!SIGNER.test(text) && !EXHIBIT_ENTRY.test(text) && !isTableRow(text)) {
      if (!ABOUT_EXHIBITS.test(text) && !isParagraph(text)) headings.push(line);
      continue;
    }
    headings = [];
  }
  return body;
}

/** "Signature" may be only an entry in the contents. Then the report goes on before anybody signs. */
function signs(lines: Line[]): boolean {
  const next = lines.find((line) => isSigning(line.text) || itemOf(line.text) || isNews(line));
  return !next || isSigning(next.text);
}

function isSigning(text: string): boolean {
  return SIGNING.test(text) || SIGNER.test(text) || /\bduly caused this|(?:there|here)unto duly/i.test(text);
}

/** Prose or figures among the exhibits and signatures that are about something else. */
function isNews({ text, isData }: Line): boolean {
  if (EXHIBIT_ENTRY.test(text) || isSigning(text)) return false;
  if (isData) return / \| [$(]{0,2}\d{1,3},\d{3}/.test(text);
  return isParagraph(text) && (!ABOUT_EXHIBITS.test(text) || (hasWords(text, 60) && !text.endsWith(':')));
}

function isAttestation(text: string): boolean {
  return ATTESTATION.test(text) && !hasWords(text, MAX_ATTESTATION_WORDS);
}

/** A form's lines, from the end of its cover on, without the table of contents. */
function withoutContents(lines: Line[]): Line[] {
  const texts = lines.map(({ text }) => text);
  const start = texts.slice(0, MAX_LINES_BEFORE).findIndex((text) => itemOf(text) || isPaged(text));
  const length = start < 0 ? 0 : contentsLength(texts.slice(start));
  if (length === 0) return lines;
  const above = texts.slice(0, start).findLastIndex((text) => !isLabel(text)) + 1;
  return [...lines.slice(0, above), ...lines.slice(start + length)];
}

/** Entries come one after another with no prose between, and either give pages or head the report again. */
function contentsLength(texts: string[]): number {
  const end = texts.findIndex((text, index) => isContent(text, texts[index - 1] ?? ''));
  const run = texts.slice(0, end < 0 ? undefined : end);
  const items = run.map(itemOf);
  const first = items.find(Boolean);
  const comesLater =
    first !== undefined && texts.some((text, at) => at >= run.length && itemOf(text) === first);
  const again = items.lastIndexOf(first);
  // Part II of a 10-Q counts from 1 again, so a repeat may be only another entry.
  const reopens =
    first && again > items.indexOf(first) && (!comesLater || !items.slice(again + 1).some(Boolean));
  if (reopens) return again;
  const entries = run.map((text) => isPaged(text) || SIGNATURE_HEADING.test(text));
  const last = items.findLastIndex(Boolean);
  const paged = run.filter(isPaged);
  if (!comesLater && paged.length >= MIN_PAGED_ENTRIES && paged.some((text) => USUAL_ENTRY.test(text)))
    return entries.lastIndexOf(true) + 1;
  const isList = last > items.indexOf(first) || entries.includes(true);
  return comesLater && isList ? Math.max(last, entries.lastIndexOf(true)) + 1 : 0;
}

function isContent(text: string, above: string): boolean {
  if (text.length > MAX_ENTRY_LENGTH || AMOUNT.test(text)) return true;
  const isTitle = itemOf(text) || PART_HEADING.test(text) || (itemOf(above) && !hasWords(above, 2));
  return !isTitle && endsSentence(text) && !/\b(?:Inc|Corp|Co|Ltd|No)\.$/i.test(text);
}

function isPaged(text: string): boolean {
  return PAGED.test(text) && !DAY.test(text) && !AMOUNT.test(text);
}

function isLabel(text: string): boolean {
  return text.split(' | ').every((cell) => CONTENTS_LABEL.test(cell) || PART_HEADING.test(cell));
}
