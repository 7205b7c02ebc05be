import { decodeHTML, decodeHTMLStrict } from 'entities/decode';

/** The tags with which HTML lays out lines. */
const LAYOUT_TAG = /<(?:html|body|div|p|font|br|td|li|h[1-6]|pre)[\s>/]/i;
/** EDGAR's fixed-width documents have a few tags of their own. */
const EDGAR_LAYOUT = /<PAGE>|<S>\s{1,200}<C>/;
/**
 * A tag with an attribute or a namespace, or a declaration: a text that was cut short may have no end tag at all.
 * Prose has its own uses for `<` and `>`, as in `<Operator>`.
 */
const ANY_MARKUP =
  /<\/[a-z]{1,20}:[\w-]{1,60}>|<[a-z][\w:.-]{0,60}\s{1,200}[\w:-]{1,60}=["'\w]|<\?xml|<!doctype|<!--/i;
const END_TAG = /<\/[a-z][\w-]{0,60}>/gi;
const LEADING_TAG = /^\s*<(?:html|head|body|div|p|table)[\s>]|<(?:br ?\/?|p)>/i;
const ESCAPED_TAG = /&lt;\/(?:p|div|td|font|span|html)&gt;|&lt;br ?\/?&gt;/i;
/** The rest of a tag that was cut off at the start of a text. */
const CUT_START = /^[^<>]{0,1000}["']>/;
/** A style sheet or a tag that was cut off at its end. */
const CUT_END = /<(?:style|script)\b[^<]*$|<\/?$/i;

export function hasHtmlLayout(content: string): boolean {
  return LAYOUT_TAG.test(content);
}

export function hasEdgarLayout(content: string): boolean {
  return content.includes('<') && EDGAR_LAYOUT.test(content) && !hasHtmlLayout(content);
}

/** Whether what was given as text is HTML or XML, whole or in part. */
export function isMarkup(text: string): boolean {
  if (!text.includes('<')) return false;
  return ANY_MARKUP.test(text) || LEADING_TAG.test(text) || (text.match(END_TAG)?.length ?? 0) > 2;
}

/** Feeds and exports carry markup escaped or in CDATA, and a spreadsheet's cell cuts it short. */
export function mendMarkup(body: string): string {
  const isEscaped = body.includes('&lt;') && !body.includes('</') && ESCAPED_TAG.test(body);
  const unescaped = isEscaped ? decodeHTML(body) : body;
  if (!isMarkup(unescaped)) return unescaped;
  return unescaped
    .replace(/<!\[CDATA\[|\]\]>/g, '')
    .replace(CUT_START, '')
    .replace(CUT_END, '');
}

/** Markup that lays out no lines leaves that to its line ends. */
export function withLineBreaks(markup: string): string {
  if (hasHtmlLayout(markup)) return markup;
  return markup.replace(/<[^<>]*>|[\r\n]/g, (piece) => (piece.length > 1 ? piece : '<br>'));
}

/** Stripping a page of its tags often leaves its entities behind. */
export function withoutEntities(text: string): string {
  return text.includes('&') ? decodeHTMLStrict(text) : text;
}
