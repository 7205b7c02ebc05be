import { isAscii, isUtf8 } from 'node:buffer';
import { InputError } from '../errors.ts';

export interface SgmlDocument {
  /** Upper case, as `8-K`, `EX-99.1` or `GRAPHIC`. */
  type: string;
  /** The tags that precede `<TEXT>`. */
  tags: string;
  /** A view of the input: nothing is copied or decoded until somebody asks. */
  content: Buffer;
}

const MAX_HEADER_BYTES = 4_000_000;
const MAX_TAGS_BYTES = 4_096;
const DOCUMENT_END = /^<\/TEXT>\s*<\/DOCUMENT>/;
const HEADER_END = /<\/(?:SEC|IMS)-HEADER>\s*$/;
const NEXT_PART = /<DOCUMENT>|<\/(?:SEC|IMS)-DOCUMENT>|<\/SUBMISSION>/;

/** Splits EDGAR's envelope. `end` is the offset at which this submission stops. */
export function splitSubmission(bytes: Buffer): { header: string; documents: SgmlDocument[]; end: number } {
  let at = bytes.subarray(0, MAX_HEADER_BYTES).indexOf('<DOCUMENT>');
  if (at < 0 && HEADER_END.test(bytes.subarray(-64).toString('latin1'))) {
    throw new InputError("This is only a submission's header; download the complete submission text file.");
  }
  if (at < 0) throw truncated('it ends before its first document');
  const header = bytes.toString('utf8', 0, at);
  const documents: SgmlDocument[] = [];
  for (;;) {
    const tagsLength = bytes.subarray(at, at + MAX_TAGS_BYTES).indexOf('<TEXT>');
    const start = at + tagsLength + '<TEXT>'.length;
    const end = tagsLength < 0 ? -1 : endOfText(bytes, start);
    if (end < 0) throw truncated(`its document ${documents.length + 1} has no end`);
    const tags = bytes.toString('utf8', at, at + tagsLength);
    const type = /<TYPE>([^\r\n<]*)/.exec(tags)?.[1]?.trim().toUpperCase() ?? '';
    documents.push({ type, tags, content: bytes.subarray(start, end) });

    const next = NEXT_PART.exec(bytes.toString('latin1', end, end + 256));
    if (!next) throw truncated(`it stops after document ${documents.length}, with no closing tag`);
    at = end + next.index;
    if (next[0] !== '<DOCUMENT>') return { header, documents, end: at };
  }
}

/** The inverse of `splitSubmission`. */
export function joinSubmission(header: string, documents: { tags: string; text: string }[]): string {
  const parts = documents.map(({ tags, text }) => `${tags}<TEXT>${text}</TEXT>\n</DOCUMENT>\n`);
  return [header, ...parts, '</SEC-DOCUMENT>\n'].join('');
}

/** A drawing inside a document may have a `</TEXT>` of its own, so the document's end must follow. */
function endOfText(bytes: Buffer, from: number): number {
  let at = bytes.indexOf('</TEXT>', from);
  while (at >= 0 && !DOCUMENT_END.test(bytes.toString('latin1', at, at + 64))) {
    at = bytes.indexOf('</TEXT>', at + 1);
  }
  return at;
}

function truncated(cause: string): InputError {
  return new InputError(`The submission is truncated: ${cause}; download it again.`);
}

/** False for what EDGAR stores uuencoded: PDFs, images, spreadsheets and archives. */
export function isTextual({ content }: SgmlDocument): boolean {
  return !/^\s*(?:<PDF>|%PDF-|begin [0-7]{3} \S)/.test(content.toString('latin1', 0, 256));
}

/** EDGAR asks for ASCII. What is not valid UTF-8 either came from Windows, whose punctuation `tidy` restores. */
export function textOf({ content }: SgmlDocument): string {
  return content.toString(isAscii(content) || !isUtf8(content) ? 'latin1' : 'utf8');
}
