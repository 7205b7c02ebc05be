import { tidy } from './characters.ts';
import { htmlPages } from './html.ts';
import { checkTextLength } from './limits.ts';
import type { Line } from './line.ts';
import {
  hasEdgarLayout,
  hasHtmlLayout,
  isMarkup,
  mendMarkup,
  withLineBreaks,
  withoutEntities,
} from './markup.ts';
import { joinPages, pageBodies } from './pages.ts';
import { isWrapped, typewrittenPages } from './typewritten.ts';

/** EDGAR serves a single document with these tags still at its top. */
const ENVELOPE = /<type>[^<]{0,80}(?:<(?:sequence|filename|description)>[^<]{0,300}){0,3}<text>/i;
/** EDGAR puts this around a form in XML. In HTML, it would hide what it holds. */
const XML_WRAPPER = /^\s*<XML>/;
/** A rule that has lost the line ends around it. */
const INLINE_RULE = /(?:-----|=====|_____)[-=_]{5,}/g;

/** The lines of one document of a submission, which is HTML, XML or fixed-width text. */
export function documentLines(content: string): Line[] {
  if (XML_WRAPPER.test(content))
    return joinPages(htmlPages(withLineBreaks(content.replace(XML_WRAPPER, ''))));
  return joinPages(hasHtmlLayout(content) ? htmlPages(content) : typewrittenPages(content));
}

/** The lines of a user's page or text. Its content says how it is read, where its name or its column may mislead. */
export function bareLines(body: string, format: 'html' | 'text'): Line[] {
  const envelope = ENVELOPE.exec(body.slice(0, 2_000));
  if (envelope || hasEdgarLayout(body)) {
    const start = envelope ? envelope.index + envelope[0].length : 0;
    return documentLines(body.slice(start).replace(/<\/(?:TEXT|DOCUMENT)>/g, ''));
  }
  const content = mendMarkup(body);
  if (format === 'html') return joinPages(htmlPages(content));
  return isMarkup(content)
    ? joinPages(htmlPages(withLineBreaks(content)))
    : plainTextLines(withoutEntities(content));
}

/** A paragraph to a line, unless the text was saved with a margin. */
function plainTextLines(text: string): Line[] {
  checkTextLength(text.length);
  const pages = text.split('\f').map((page) => page.split(/\r\n?|[\n\u2028\u2029]/));
  if (isWrapped(pages.flat())) return joinPages(typewrittenPages(text));
  const lineOf = (raw: string): Line => ({ text: tidy(raw.replace(INLINE_RULE, ' ')), isData: false });
  return pageBodies(pages.map((page) => page.map(lineOf).filter((line) => line.text !== ''))).flat();
}
