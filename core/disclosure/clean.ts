import { tidy } from './characters.ts';
import type { CleanText, Source } from './disclosure.ts';
import { documentLines, plainTextLines, webPageLines } from './document.ts';
import { formBody, hasCoverPage } from './form-body.ts';
import { checkPieces, checkSourceLength, checkTextLength } from './limits.ts';
import { hasWords, type Line } from './line.ts';
import { documentsToRead, isTextual, type SgmlDocument, splitSubmission, textOf } from './sgml.ts';

/** Part of every set-up. Raise it with any change to the text that a source yields. */
export const CLEANER_VERSION = 2;

/** A ticker is metadata where it follows the name of its exchange. Anywhere else it may be a word. */
const LISTING =
  /(\b(?:NYSE|NASDAQ|Nasdaq|AMEX|OTC|TSX|LSE)[A-Za-z /]{0,24}: ?)([A-Z][A-Z.-]{0,6}(?:(?:, ?| and )[A-Z][A-Z.-]{0,6}){0,3})(?=[),;\]]|$)/gm;
const EXHIBIT_LABEL = /^(?:exhibit|ex-?) ?99[\w.()-]{0,6}$/i;
/** A scanned exhibit often has a line of title as text. */
const MAX_WORDS_OF_A_SCAN = 8;

/** The text that the agents and FinBERT read: a paragraph or a table row to a line. */
export function cleanSource({ format, body }: Source): CleanText {
  checkSourceLength(body.length);
  checkPieces(body);
  if (format === 'submission') return cleanSubmission(body);
  const lines = format === 'html' ? webPageLines(body) : plainTextLines(body);
  return { text: finish(textsOf(hasCoverPage(lines) ? formBody(lines) : lines)), flags: [] };
}

function cleanSubmission(body: string): CleanText {
  const documents = documentsToRead(splitSubmission(Buffer.from(body)).documents);
  const parts = documents.map((document, index) => readDocument(document, index === 0));
  // Filers often attach a PDF copy of an exhibit that they also give as text.
  const typesRead = new Set(parts.filter(({ isPicture }) => !isPicture).map(({ type }) => type));
  return {
    text: finish(parts.flatMap(({ texts }) => texts)),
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

function finish(lines: string[]): string {
  const text = lines.filter((line) => line !== '').join('\n');
  checkTextLength(text.length);
  if (!/[\p{L}\p{N}]/u.test(text)) return '';
  return text.replace(LISTING, (_, exchange: string, tickers: string) => exchange + tickers.toLowerCase());
}
