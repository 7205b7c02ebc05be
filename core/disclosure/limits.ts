import { InputError } from '../errors.ts';

/** Characters of text and markup in one disclosure. Attachments do not count. */
export const MAX_SOURCE_LENGTH = 64_000_000;
/** Characters without markup, in a plain-text document or in what cleaning leaves. */
export const MAX_TEXT_LENGTH = 10_000_000;
/** Tags and line breaks together. Each may become a line or a cell, which takes memory. */
export const MAX_PIECES = 2_000_000;
/** Elements open at once. Old filings leave thousands of `<font>` tags unclosed. */
export const MAX_HTML_DEPTH = 100_000;
/** Tables within tables. Each level handles the text of those inside it again. */
export const MAX_TABLE_DEPTH = 32;

export function checkSourceLength(length: number): void {
  if (length > MAX_SOURCE_LENGTH) throw tooLarge(MAX_SOURCE_LENGTH, 'characters of text and markup');
}

export function checkTextLength(length: number): void {
  if (length > MAX_TEXT_LENGTH) throw tooLarge(MAX_TEXT_LENGTH, 'characters of text');
}

export function checkPieces(body: string): void {
  if (body.length <= MAX_PIECES) return;
  const piece = /<|\r\n?|[\n\f\u2028\u2029]/g;
  for (let count = 1; piece.test(body); count++) {
    if (count > MAX_PIECES) throw tooLarge(MAX_PIECES, 'tags and lines');
  }
}

function tooLarge(limit: number, what: string): InputError {
  return new InputError(
    `The disclosure has over ${limit / 1e6} million ${what}; give one disclosure to a file or row.`,
  );
}

export function tooDeep(limit: number, what: string): InputError {
  return new InputError(
    `The HTML is nested more than ${limit.toLocaleString('en-US')} ${what} deep; repair it, or give its plain text.`,
  );
}
