import { tidy } from './characters.ts';
import { htmlPages } from './html.ts';
import { checkTextLength } from './limits.ts';
import type { Line } from './line.ts';
import { joinPages } from './pages.ts';
import { isWrapped, typewrittenPages } from './typewritten.ts';

const HTML_TAG = /<(?:html|body|div|p|font|br|td)[\s>/]/i;
/** EDGAR serves a single document with these tags still at its top. */
const ENVELOPE = /<type>[^<]{0,80}(?:<(?:sequence|filename|description)>[^<]{0,300}){0,3}<text>/i;

/** The lines of one document of a submission, which is either HTML or fixed-width text. */
export function documentLines(content: string): Line[] {
  return joinPages(HTML_TAG.test(content) ? htmlPages(content) : typewrittenPages(content));
}

/** The lines of a web page, which may be one document saved from EDGAR. */
export function webPageLines(html: string): Line[] {
  const envelope = ENVELOPE.exec(html.slice(0, 2_000));
  if (!envelope) return joinPages(htmlPages(html));
  return documentLines(html.slice(envelope.index + envelope[0].length).replace(/<\/(?:TEXT|DOCUMENT)>/g, ''));
}

/** The lines of a user's text: a paragraph each, unless it was saved with a margin. */
export function plainTextLines(text: string): Line[] {
  checkTextLength(text.length);
  const lines = text.split(/\r\n?|[\n\f\u2028\u2029]/);
  if (isWrapped(lines)) return joinPages(typewrittenPages(text.replace(/\r\n?/g, '\n')));
  return lines.map((line) => ({ text: tidy(line), isData: false })).filter((line) => line.text !== '');
}
