import { InputError } from '../errors.ts';

/** Characters of text and markup in one disclosure. Attachments do not count. */
export const MAX_SOURCE_LENGTH = 64_000_000;
/** Elements open at once. Old filings leave thousands of `<font>` tags unclosed. */
export const MAX_HTML_DEPTH = 100_000;
/** Tables within tables. Each level handles the text of those inside it again. */
export const MAX_TABLE_DEPTH = 32;

export function checkSourceLength(length: number): void {
  if (length <= MAX_SOURCE_LENGTH) return;
  throw new InputError(
    `The disclosure has over ${MAX_SOURCE_LENGTH / 1e6} million characters of text and markup; give one disclosure to a file or row.`,
  );
}

export function tooDeep(limit: number, what: string): InputError {
  return new InputError(
    `The HTML is nested more than ${limit.toLocaleString('en-US')} ${what} deep; repair it, or give its plain text.`,
  );
}
