import { decodeHTML, decodeHTMLStrict } from 'entities/decode';
import { tidy } from './characters.ts';
import { htmlPages } from './html.ts';
import { checkTextLength } from './limits.ts';
import type { Line } from './line.ts';
import { joinPages, pageBodies } from './pages.ts';
import { isWrapped, typewrittenPages } from './typewritten.ts';

/** EDGAR serves a single document with these tags still at its top. */
const ENVELOPE = /<type>[^<]{0,80}(?:<(?:sequence|filename|description)>[^<]{0,300}){0,3}<text>/i;
/** EDGAR puts this around a form in XML. In HTML, it would hide what it holds. */
const XML_WRAPPER = /^\s*<XML>/;
/** A rule that has lost the line ends around it. */
const INLINE_RULE = /(?:-----|=====|_____)[-=_]{5,}/g;

/** The tags with which HTML lays out lines. */
const LAYOUT_TAG = /<(?:html|body|div|p|font|br|td|li|h[1-6]|pre)[\s>/]/i;
/** EDGAR's fixed-width documents have a few tags of their own. */
const EDGAR_LAYOUT = /<PAGE>|<S>\s{1,200}<C>/;
/** Prose has its own uses for `<` and `>`, as in `<Operator>`, but gives them no attributes. */
const ATTRIBUTE_TAG = /<[a-z][\w:.-]{0,60}\s{1,200}[\w:-]{1,60}=["'\w]/i;
/** That, a namespace or a declaration: a text that was cut short may have no end tag at all. */
const SURE_TAG = `${ATTRIBUTE_TAG.source}|</[a-z]{1,20}:[\\w-]{1,60}>|<\\?xml|<!doctype|<!--`;
/** Prose that mentions a tag sets it apart like a word. Markup joins it to its text, or begins a line with it. */
const TAG_IN_USE = new RegExp(`(?<!\\S {1,2}|[("“\`])(?:${SURE_TAG})`, 'i');
const ANY_TAG = new RegExp(`${SURE_TAG}|</[a-z][\\w-]{0,60}>`, 'gi');
const MOST_TAGS_IN_PROSE = 2;
const LEADING_TAG = /^\s*<(?:html|head|body|div|p|table)[\s>]|<(?:br ?\/?|p)>/i;
const ESCAPED_TAG = /&lt;\/(?:p|div|td|font|span|html)&gt;|&lt;br ?\/?&gt;/i;
/** The rest of a tag that was cut off at the start of a text. */
const CUT_START = /^[^<>]{0,1000}["']>/;
/** A style sheet or a tag that was cut off at its end. */
const CUT_END = /<(?:style|script)\b[^<]*$|<\/?$/i;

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
  const content = unescaped(body);
  if (format === 'html') return joinPages(htmlPages(isMarkup(content) ? mended(content) : content));
  return isMarkup(content)
    ? joinPages(htmlPages(withLineBreaks(mended(content))))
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

function hasHtmlLayout(content: string): boolean {
  return LAYOUT_TAG.test(content);
}

function hasEdgarLayout(content: string): boolean {
  return content.includes('<') && EDGAR_LAYOUT.test(content) && !hasHtmlLayout(content);
}

/** Whether what was given as text is HTML or XML, whole or in part. */
function isMarkup(text: string): boolean {
  if (!text.includes('<')) return false;
  if (LEADING_TAG.test(text) || TAG_IN_USE.test(text)) return true;
  const cutTag = CUT_START.test(text) ? text : text.slice(text.lastIndexOf('>') + 1);
  return ATTRIBUTE_TAG.test(cutTag) || (text.match(ANY_TAG)?.length ?? 0) > MOST_TAGS_IN_PROSE;
}

/** Feeds and exports carry markup escaped. */
function unescaped(body: string): string {
  return body.includes('&lt;') && !body.includes('</') && ESCAPED_TAG.test(body) ? decodeHTML(body) : body;
}

/** Feeds wrap markup in CDATA, and a spreadsheet's cell cuts it short. */
function mended(markup: string): string {
  return markup
    .replace(/<!\[CDATA\[|\]\]>/g, '')
    .replace(CUT_START, '')
    .replace(CUT_END, '');
}

/** Markup that lays out no lines leaves that to its line ends. */
function withLineBreaks(markup: string): string {
  if (hasHtmlLayout(markup)) return markup;
  return markup.replace(/<[^<>]*>|[\r\n]/g, (piece) => (piece.length > 1 ? piece : '<br>'));
}

/** Stripping a page of its tags often leaves its entities behind. */
function withoutEntities(text: string): string {
  return text.includes('&') ? decodeHTMLStrict(text) : text;
}
