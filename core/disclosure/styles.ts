/** What an element's name and inline style mean for the text. */
export interface Look {
  name: string;
  /** A `gap` has space before it, and a `box` on both sides. */
  kind: 'hidden' | 'block' | 'break' | 'raised' | 'dingbat' | 'gap' | 'box' | 'plain';
  breaksPageBefore: boolean;
  breaksPageAfter: boolean;
  columnSpan: number;
}

const BLOCKS = new Set(
  'address article aside blockquote body caption center dd div dl dt figcaption figure footer h1 h2 h3 h4 h5 h6 header hr li main nav ol p page pre section table td th tr ul'.split(
    ' ',
  ),
);
const UNSEEN = new Set(['template', 'noscript', 'xml', 'ix:header', 'ix:hidden']);
/** What defines XBRL's facts is no text, even where the element that hid it has been cut away. */
const XBRL_DEFINITION = /^(?:xbrli|xbrldi|link):/;
/** Browsers allow no more. */
const MAX_COLUMN_SPAN = 1_000;
const HIDDEN = /display: ?none|visibility: ?hidden/i;
const INLINE = /display: ?inline/i;
const BREAK_BEFORE = /break-before: ?(?:always|page)/i;
const BREAK_AFTER = /break-after: ?(?:always|page)/i;
const RAISED = /vertical-align: ?super|(?:^|[; ])top: ?-\.?\d/i;
const DINGBATS = /wingdings|webdings/i;
/** A gap made by style and not by a space. A small margin is only kerning. */
const SPACED =
  /padding-left: ?[0.]{0,3}[1-9]|margin-left: ?(?:[1-9]\d|[3-9]|0?\.[1-9]\d{0,4}(?:in|em))|inline-(?:block|flex)/i;

const FOOTNOTE = /^\(?(?:\d{1,2}|[a-z])(?:(?:\) ?,? ?\(|, ?| )(?:\d{1,2}|[a-z])){0,3}\)?$/i;
const TRADEMARK = /^\([rc]\)$/i;

export function lookOf(name: string, attributes: Map<string, string>): Look {
  const style = attributes.get('style') ?? '';
  const kind = kindOf(name, style, attributes);
  return {
    name,
    kind,
    breaksPageBefore: kind === 'block' && (name === 'page' || BREAK_BEFORE.test(style)),
    breaksPageAfter: kind === 'block' && BREAK_AFTER.test(style),
    columnSpan: Math.min(Math.max(Math.floor(Number(attributes.get('colspan'))) || 1, 1), MAX_COLUMN_SPAN),
  };
}

function kindOf(name: string, style: string, attributes: Map<string, string>): Look['kind'] {
  if (UNSEEN.has(name) || XBRL_DEFINITION.test(name)) return 'hidden';
  if (attributes.has('hidden') || HIDDEN.test(style)) return 'hidden';
  if (name === 'br') return 'break';
  if (BLOCKS.has(name) && !(name === 'div' && INLINE.test(style))) return 'block';
  if (name === 'sup' || RAISED.test(style)) return 'raised';
  if (DINGBATS.test(attributes.get('face') ?? style)) return 'dingbat';
  if (!SPACED.test(style)) return 'plain';
  return INLINE.test(style) ? 'box' : 'gap';
}

/** A raised footnote mark goes in brackets, or revenue of 12 with note 3 would read as 123. */
export function raisedText(text: string): string {
  const mark = text.trim();
  if (!FOOTNOTE.test(mark) || (TRADEMARK.test(mark) && mark === mark.toUpperCase())) return text;
  return text.replace(mark, `[${mark.match(/\w+/g)?.join(',')}]`);
}
