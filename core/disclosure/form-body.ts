import { withoutContents } from './contents.ts';
import { coverLength, isPeriodic } from './cover.ts';
import { isParagraph, isSignature, itemOf, SIGNING } from './form-headings.ts';
import { hasWords, isTableRow, type Line } from './line.ts';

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
