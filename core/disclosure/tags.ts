import { decodeHTML, decodeHTMLAttribute } from 'entities/decode';
import { Tokenizer, type TokenizerCallbacks } from 'htmlparser2';
import { type Look, lookOf } from './styles.ts';

export interface Tag {
  name: string;
  isClosing: boolean;
  /** Has no content: a void element, or one written as `<p/>`. */
  isEmpty: boolean;
  look: Look;
}

export interface TagHandler {
  tag(tag: Tag): void;
  text(text: string): void;
}

const VOID = new Set(
  'area base basefont br col embed hr img input link meta page param source wbr'.split(' '),
);
/** No reader sees what stands between these and their end. */
const UNSEEN = new Set(['script', 'style', 'title']);
const MAX_REMEMBERED_LENGTH = 2_000;

/** Splits HTML into tags and text. Entities are decoded afterwards, which lets the tokenizer skip ahead. */
export function scanHtml(html: string, handler: TagHandler): void {
  const reader = new TagReader(html, handler);
  const tokenizer = new Tokenizer({ decodeEntities: false, recognizeSelfClosing: true }, reader);
  tokenizer.write(html);
  tokenizer.end();
  // A comment or a title that never ends must not hide the rest. No later one of its kind can end either.
  if (reader.unended)
    scanHtml(html.slice(reader.unended.from).replace(reader.unended.opening, '<x'), handler);
}

/** Nine tenths of a filing are the same few styled tags over and over, so each distinct tag is read once. */
class TagReader implements TokenizerCallbacks {
  unended: { from: number; opening: RegExp } | undefined;
  private readonly known = new Map<string, Tag>();
  private nameStart = 0;
  private nameEnd = 0;
  /** For each attribute of the tag in hand: where its name starts and ends, then its value. */
  private readonly spans: number[] = [];
  private spanCount = 0;

  constructor(
    private readonly html: string,
    private readonly handler: TagHandler,
  ) {}

  ontext(start: number, end: number): void {
    if (this.unended) return;
    const text = this.html.slice(start, end);
    this.handler.text(text.includes('&') ? decodeHTML(text) : text);
  }

  onopentagname(start: number, end: number): void {
    this.nameStart = start;
    this.nameEnd = end;
    this.spanCount = 0;
  }

  onattribname(start: number, end: number): void {
    for (const index of [start, end, 0, 0]) this.spans[this.spanCount++] = index;
  }

  onattribdata(start: number, end: number): void {
    this.spans[this.spanCount - 2] = start;
    this.spans[this.spanCount - 1] = end;
  }

  onopentagend(end: number): void {
    this.emit(end, false, false);
  }

  onselfclosingtag(end: number): void {
    this.emit(end, false, true);
  }

  onclosetag(start: number, end: number): void {
    this.onopentagname(start, end);
    this.emit(end, true, false);
  }

  oncomment(start: number, end: number): void {
    if (end >= this.html.length && this.html.startsWith('<!--', start - 4))
      this.unended ??= { from: start - 4, opening: /<!--/g };
  }

  private emit(end: number, isClosing: boolean, selfClosing: boolean): void {
    const source = this.html.slice(this.nameStart - (isClosing ? 2 : 1), end);
    let tag = this.known.get(source);
    if (!tag) {
      tag = this.tagInHand(isClosing, selfClosing);
      if (source.length <= MAX_REMEMBERED_LENGTH) this.known.set(source, tag);
    }
    if (!UNSEEN.has(tag.name)) this.handler.tag(tag);
    else if (isClosing || selfClosing) this.unended = undefined;
    else this.unended = { from: end + 1, opening: new RegExp(`<${tag.name}`, 'gi') };
  }

  private tagInHand(isClosing: boolean, selfClosing: boolean): Tag {
    const name = this.html.slice(this.nameStart, this.nameEnd).toLowerCase();
    const between = (at: number): string => this.html.slice(this.spans[at], this.spans[at + 1]);
    const attributes = new Map<string, string>();
    for (let at = 0; at < this.spanCount; at += 4)
      attributes.set(between(at).toLowerCase(), decodeHTMLAttribute(between(at + 2)));
    return { name, isClosing, isEmpty: selfClosing || VOID.has(name), look: lookOf(name, attributes) };
  }

  onattribend(): void {}
  onattribentity(): void {}
  oncdata(): void {}
  ondeclaration(): void {}
  onend(): void {}
  onprocessinginstruction(): void {}
  ontextentity(): void {}
}
