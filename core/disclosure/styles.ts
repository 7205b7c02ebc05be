/** What filers' inline styles mean for the text. */
export const HIDDEN = /display: ?none|visibility: ?hidden/i;
export const INLINE = /display: ?inline/i;
export const BREAK_BEFORE = /break-before: ?(?:always|page)/i;
export const BREAK_AFTER = /break-after: ?(?:always|page)/i;
export const RAISED = /vertical-align: ?super|(?:^|[; ])top: ?-\.?\d/i;
export const DINGBATS = /wingdings|webdings/i;
/** A gap made by style and not by a space. A small margin is only kerning. */
export const SPACED =
  /padding-left: ?[0.]{0,3}[1-9]|margin-left: ?(?:[1-9]\d|[3-9]|0?\.[1-9]\d{0,4}(?:in|em))|inline-(?:block|flex)/i;

const FOOTNOTE = /^\(?(?:\d{1,2}|[a-z])(?:(?:\) ?,? ?\(|, ?| )(?:\d{1,2}|[a-z])){0,3}\)?$/i;
const TRADEMARK = /^\([rc]\)$/i;

/** A raised footnote mark goes in brackets, or revenue of 12 with note 3 would read as 123. */
export function raisedText(text: string): string {
  const mark = text.trim();
  if (!FOOTNOTE.test(mark) || (TRADEMARK.test(mark) && mark === mark.toUpperCase())) return text;
  return text.replace(mark, `[${mark.match(/\w+/g)?.join(',')}]`);
}
