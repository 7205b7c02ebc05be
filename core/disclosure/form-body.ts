import { countWords, endsSentence, isTableRow, type Line } from './line.ts';

const ITEM_HEADING = /^items? ?(\d{1,2}(?: ?\. ?\d\d)?)(?![\d,])/i;
const COVER_TITLE =
  /^(?:united states )?securities and exchange commission|^form [68]-k\b|^current report\b/i;
const COVER_PHRASE =
  /check mark|check the appropriate box|\(17 ?CFR ?2[34]0|emerging growth company|former name|exact name of|principal executive offices?\)|telephone number|name of each exchange|form [24]0-f|12g3-2|regulation s-t rule|translation of registrant/i;
const OPENING_NOTE = /^(?:explanatory|introductory) (?:note|statement)/i;
const SIGNATURE =
  /^s ?i ?g ?n ?a ?t ?u ?r ?e ?(?:s|\(s\))?[.:]?$|^pursuant to the requirements of the securities (?:and )?(?:exchange )?act.{0,120}(?:caused|signed)/i;
const EXHIBIT_LIST =
  /^(?:\([a-d]\) ?)?(?:exhibits?(?: index| list)?|index (?:to|of) exhibits|list of exhibits)[.:]?$/i;
const EXHIBIT_ENTRY = /^(?:exhibit (?:no\.? )?|ex-)?\(?\d{1,3}\b|^[*†+#]/i;
const ABOUT_EXHIBITS = /\bexhibits?\b|\bXBRL\b/i;
const SIGNER = /\/s\/|^(?:by|name|title|dated?) ?:/i;
const MAX_COVER_LINES = 200;

/** Whether a document opens with the cover page of an SEC form. */
export function hasCoverPage(lines: Line[]): boolean {
  return (
    lines.slice(0, 12).some(({ text }) => COVER_TITLE.test(text)) &&
    lines.slice(0, 40).some(({ text }) => COVER_PHRASE.test(text))
  );
}

/** What a form reports: no cover page, table of contents, exhibit list or signature block. */
export function formBody(lines: Line[]): Line[] {
  const body: Line[] = [];
  let part: 'report' | 'exhibits' | 'signature' = 'report';
  /** Lines since the last sign of a list or a signature: the headings of any prose that follows. */
  let pending: Line[] = [];
  for (const line of withoutContents(lines.slice(coverLength(lines)))) {
    const { text } = line;
    const item = itemOf(text);
    if (SIGNATURE.test(text)) part = 'signature';
    else if (EXHIBIT_LIST.test(text) || (item && isExhibitsItem(item, text))) part = 'exhibits';
    else if (item && part !== 'signature') part = 'report';
    else if (part !== 'report') {
      if (SIGNER.test(text) || EXHIBIT_ENTRY.test(text) || isTableRow(text)) pending = [];
      else if (!isReportProse(text)) pending.push(line);
      else {
        body.push(...pending.slice(-2).filter((heading) => !ABOUT_EXHIBITS.test(heading.text)), line);
        part = 'report';
      }
      continue;
    }
    pending = [];
    if (part === 'report') body.push(line);
  }
  return body;
}

export function coverLength(lines: Line[]): number {
  const opening = lines.slice(0, MAX_COVER_LINES);
  const firstItem = opening.findIndex(
    ({ text }) => itemOf(text) || OPENING_NOTE.test(text) || SIGNATURE.test(text),
  );
  const before = firstItem < 0 ? opening : opening.slice(0, firstItem);
  const firstProse = before.findIndex(({ text }) => isReportProse(text) && !COVER_PHRASE.test(text));
  if (firstProse < 0 && firstItem >= 0 && !SIGNATURE.test(lines[firstItem]?.text ?? '')) return firstItem;
  return (
    before
      .slice(0, firstProse < 0 ? undefined : firstProse)
      .findLastIndex(({ text }) => COVER_PHRASE.test(text)) + 1
  );
}

/** A table of contents ends where its first item comes again, with no prose on the way. */
function withoutContents(lines: Line[]): Line[] {
  const first = itemOf(lines[0]?.text ?? '');
  const again = lines.findIndex(
    ({ text }, index) => index > 0 && (itemOf(text) === first || OPENING_NOTE.test(text)),
  );
  const isContents =
    first && again > 0 && lines.slice(1, again).every(({ text }) => itemOf(text) || !endsSentence(text));
  return isContents && (lines[0]?.text.length ?? 0) < 250 ? lines.slice(again) : lines;
}

function itemOf(text: string): string | undefined {
  return ITEM_HEADING.exec(text)?.[1]?.replaceAll(' ', '');
}

function isExhibitsItem(item: string, text: string): boolean {
  return (item === '9.01' || item === '7') && /exhibit|financial statements|^.{0,12}$/i.test(text);
}

function isReportProse(text: string): boolean {
  const words = countWords(text);
  return (
    endsSentence(text) && !isTableRow(text) && words >= 15 && (words >= 120 || !ABOUT_EXHIBITS.test(text))
  );
}
