import { tidy } from './characters.ts';
import type { CleanText, Source } from './disclosure.ts';
import { documentLines } from './document.ts';
import { formBody, hasCoverPage } from './form-body.ts';
import { htmlPages } from './html.ts';
import { checkSourceLength } from './limits.ts';
import type { Line } from './line.ts';
import { joinPages } from './pages.ts';
import { documentsToRead, isTextual, splitSubmission } from './sgml.ts';

/** Part of every set-up. Raise it with any change to the text that a source yields. */
export const CLEANER_VERSION = 1;

const LISTING =
  /(?<=\b(?:NYSE|NASDAQ|Nasdaq|AMEX|OTC|TSX|LSE)[A-Za-z ]{0,24}: ?)[A-Z][A-Z.-]{0,6}(?=[),;\]])/g;
const EXHIBIT_LABEL = /^(?:exhibit|ex-?) ?99[\w.()-]{0,6}$/i;

export function cleanSource({ format, body }: Source): CleanText {
  checkSourceLength(body.length);
  if (format === 'submission') return cleanSubmission(body);
  if (format === 'text') return { text: finish(body.split(/[\n\r\f\u2028\u2029]/).map(tidy)), flags: [] };
  const lines = joinPages(htmlPages(body));
  return { text: finish(textsOf(hasCoverPage(lines) ? formBody(lines) : lines)), flags: [] };
}

function cleanSubmission(body: string): CleanText {
  const documents = documentsToRead(splitSubmission(Buffer.from(body)).documents);
  const typesRead = new Set<string>();
  const texts = documents.flatMap((document, index) => {
    const lines = isTextual(document) ? documentLines(document.content.toString('utf8')) : [];
    const content = lines.filter(({ text }, position) => position > 5 || !EXHIBIT_LABEL.test(text));
    if (content.length === 0) return [];
    typesRead.add(document.type);
    return index === 0
      ? textsOf(formBody(lines))
      : [tidy(document.type.replace('EX-', 'Exhibit ')), ...textsOf(content)];
  });
  const isAllRead = documents.every(({ type }) => typesRead.has(type));
  return { text: finish(texts), flags: isAllRead ? [] : ['pdf_only_exhibit'] };
}

function textsOf(lines: Line[]): string[] {
  return lines.map(({ text }) => text);
}

function finish(lines: string[]): string {
  const text = lines.filter((line) => line !== '').join('\n');
  return /[\p{L}\p{N}]/u.test(text) ? text.replace(LISTING, (ticker) => ticker.toLowerCase()) : '';
}
