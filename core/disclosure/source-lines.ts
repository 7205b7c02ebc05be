import { tidy } from './characters.ts';
import { hasCoverPage } from './cover.ts';
import type { Flag, Source } from './disclosure.ts';
import { documentLines, plainTextLines, webPageLines } from './document.ts';
import { formBody } from './form-body.ts';
import { hasWords, type Line } from './line.ts';
import { documentsToRead, isTextual, type SgmlDocument, splitSubmission, textOf } from './sgml.ts';

const EXHIBIT_LABEL = /^(?:exhibit|ex-?) ?99[\w.()-]{0,6}$/i;
/** A scanned exhibit often has a line of title as text. */
const MAX_WORDS_OF_A_SCAN = 8;

interface SourceLines {
  lines: string[];
  flags: Flag[];
}

/** A source's paragraphs and table rows, without a form's cover and signatures. */
export function sourceLines({ format, body }: Source): SourceLines {
  if (format === 'submission') return submissionLines(body);
  const lines = format === 'html' ? webPageLines(body) : plainTextLines(body);
  return { lines: textsOf(hasCoverPage(lines) ? formBody(lines) : lines), flags: [] };
}

/** The lines of a submission's main document and of the exhibits that hold its news. */
function submissionLines(body: string): SourceLines {
  const documents = documentsToRead(splitSubmission(Buffer.from(body)).documents);
  const parts = documents.map((document, index) => readDocument(document, index === 0));
  // Filers often attach a PDF copy of an exhibit that they also give as text.
  const typesRead = new Set(parts.filter(({ isPicture }) => !isPicture).map(({ type }) => type));
  return {
    lines: parts.flatMap(({ texts }) => texts),
    flags: parts.every(({ type }) => typesRead.has(type)) ? [] : ['pdf_only_exhibit'],
  };
}

function readDocument(
  document: SgmlDocument,
  isMain: boolean,
): { type: string; texts: string[]; isPicture: boolean } {
  const { type } = document;
  if (!isTextual(document)) return { type, texts: [], isPicture: true };
  const content = textOf(document);
  const lines = documentLines(content);
  // Now and then a filer swaps the form and its exhibit.
  const texts = textsOf(isMain || hasCoverPage(lines) ? formBody(lines) : lines).filter(
    (text, index) => index > 5 || !EXHIBIT_LABEL.test(text),
  );
  const isPicture =
    !isMain && !hasWords(texts.slice(0, 100).join(' '), MAX_WORDS_OF_A_SCAN + 1) && /<img/i.test(content);
  const label = isMain || texts.length === 0 ? [] : [tidy(type.replace('EX-', 'Exhibit '))];
  return { type, texts: [...label, ...texts], isPicture };
}

function textsOf(lines: Line[]): string[] {
  return lines.map(({ text }) => text);
}
