import { tidy } from './characters.ts';
import { hasCoverPage, withoutFlatCover } from './cover.ts';
import type { Flag, Source } from './disclosure.ts';
import { bareLines, documentLines } from './document.ts';
import { refuseErrorPage } from './error-page.ts';
import { sortDocuments } from './exhibits.ts';
import { formBody } from './form-body.ts';
import { hasWords, type Line } from './line.ts';
import { isTextual, type SgmlDocument, splitSubmission, textOf } from './sgml.ts';
import { isSubmission } from './submission.ts';

const EXHIBIT_LABEL = /^(?:exhibit|ex-?) ?(\d\d?)[\w.()-]{0,6}$/i;
/** A scanned exhibit often has a line of title as text. */
const MAX_WORDS_OF_A_SCAN = 8;

interface SourceLines {
  lines: string[];
  flags: Flag[];
}

/** A source's paragraphs and table rows, without a form's cover and signatures. */
export function sourceLines({ format, body }: Source): SourceLines {
  // A table's cell may hold a whole submission.
  const isWhole = isSubmission(Buffer.from(body.slice(0, 256))) && body.includes('<DOCUMENT>');
  if (format === 'submission' || isWhole) return submissionLines(body);
  refuseErrorPage(body);
  const lines = bareLines(body, format);
  if (hasCoverPage(lines)) return { lines: textsOf(formBody(lines)), flags: [] };
  return { lines: lines.map(({ text }, index) => (index === 0 ? withoutFlatCover(text) : text)), flags: [] };
}

/** The lines of a submission's main document and of the exhibits that hold its news. */
function submissionLines(body: string): SourceLines {
  const { read, doubtful } = sortDocuments(splitSubmission(Buffer.from(body)).documents);
  const parts = read.map((document, index) => readDocument(document, index === 0));
  // Filers often attach a PDF copy of an exhibit that they also give as text.
  const typesRead = new Set(parts.filter(({ isPicture }) => !isPicture).map(({ type }) => type));
  const flags: Flag[] = parts.every(({ type }) => typesRead.has(type)) ? [] : ['pdf_only_exhibit'];
  if (doubtful.length > 0) flags.push('unread_exhibit');
  return { lines: parts.flatMap(({ texts }) => texts), flags };
}

function readDocument(
  document: SgmlDocument,
  isMain: boolean,
): { type: string; texts: string[]; isPicture: boolean } {
  const { type } = document;
  if (!isTextual(document)) return { type, texts: [], isPicture: true };
  const content = textOf(document);
  const lines = documentLines(content);
  const number = /^EX-(\d+)/.exec(type)?.[1];
  // Now and then a filer swaps the form and its exhibit.
  const texts = textsOf(isMain || hasCoverPage(lines) ? formBody(lines) : lines).filter(
    (text, index) => index > 5 || !['99', number].includes(EXHIBIT_LABEL.exec(text)?.[1] ?? ''),
  );
  const isPicture =
    !isMain && !hasWords(texts.slice(0, 100).join(' '), MAX_WORDS_OF_A_SCAN + 1) && /<img/i.test(content);
  const label = isMain || texts.length === 0 ? [] : [tidy(type.replace('EX-', 'Exhibit '))];
  return { type, texts: [...label, ...texts], isPicture };
}

function textsOf(lines: Line[]): string[] {
  return lines.map(({ text }) => text);
}
