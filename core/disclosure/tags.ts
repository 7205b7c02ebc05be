import { decodeHTML, decodeHTMLAttribute } from 'entities/decode';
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

const LOWER_CASE_BIT = 32;
const NAME = /<(\/?)([^\s/>]*)/y;
const ATTRIBUTE = /[\s/]*([^\s/>][^\s/>=]*)(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]*)))?/y;
const VOID = new Set(
  'area base basefont br col embed hr img input link meta page param source wbr'.split(' '),
);
/** What stands between these and their end is not markup, and no reader sees it. */
const RAW_ENDS = { '!--': '-->', script: '</script', style: '</style', title: '</title' };
const MAX_REMEMBERED_LENGTH = 2_000;

/**
 * Splits HTML into tags and text. Nine tenths of a filing are the same few styled tags over and over, so each
 * distinct tag is parsed once: a general parser, which visits every character, takes several times as long.
 */
export function scanHtml(html: string, handler: TagHandler): void {
  const known = new Map<string, Tag>();
  const rawEnds = new Map(Object.entries(RAW_ENDS).map(([name, end]) => [name, new RegExp(end, 'gi')]));
  let at = 0;
  for (let start = nextMarkup(html, 0); start >= 0; start = nextMarkup(html, at)) {
    const bracket = html.indexOf('>', start) + 1;
    if (bracket === 0) break;
    if (start > at) handler.text(decoded(html.slice(at, start)));
    at = bracket;
    const source = html.slice(start, bracket);
    const seen = known.get(source);
    if (seen) {
      handler.tag(seen);
      continue;
    }
    const parsed = /^<[!?]/.test(source) ? undefined : parseTag(html, start);
    at = parsed?.end ?? at;
    const rawName = source.startsWith('<!--') ? '!--' : rawNameOf(parsed?.tag);
    const rawEnd = rawEnds.get(rawName);
    if (rawEnd) {
      rawEnd.lastIndex = parsed ? at : start + 2;
      if (rawEnd.test(html)) at = html.indexOf('>', rawEnd.lastIndex - 1) + 1 || html.length;
      // One that never ends hides nothing, and no later one can end either.
      else rawEnds.delete(rawName);
    } else if (parsed) {
      if (at === bracket && source.length <= MAX_REMEMBERED_LENGTH) known.set(source, parsed.tag);
      handler.tag(parsed.tag);
    }
  }
  handler.text(decoded(html.slice(at)));
}

function nextMarkup(html: string, from: number): number {
  for (let at = html.indexOf('<', from); at >= 0; at = html.indexOf('<', at + 1)) {
    const next = html.charAt(at + 1);
    const letter = html.charCodeAt(next === '/' ? at + 2 : at + 1) | LOWER_CASE_BIT;
    if ((letter >= 97 && letter <= 122) || next === '!' || next === '?') return at;
  }
  return -1;
}

function rawNameOf(tag: Tag | undefined): string {
  return !tag || tag.isClosing || tag.isEmpty ? '' : tag.name;
}

function parseTag(html: string, start: number): { tag: Tag; end: number } {
  NAME.lastIndex = start;
  const [opening = '', slash, written = ''] = NAME.exec(html) ?? [];
  const attributes = new Map<string, string>();
  let at = start + opening.length;
  for (;;) {
    ATTRIBUTE.lastIndex = at;
    const match = ATTRIBUTE.exec(html);
    if (!match) break;
    attributes.set(
      match[1]?.toLowerCase() ?? '',
      decodeHTMLAttribute(match[2] ?? match[3] ?? match[4] ?? ''),
    );
    at = ATTRIBUTE.lastIndex;
  }
  const end = html.indexOf('>', at) + 1 || html.length;
  const name = written.toLowerCase();
  const isEmpty = VOID.has(name) || (end - 1 > at && html[end - 2] === '/');
  return { tag: { name, isClosing: slash === '/', isEmpty, look: lookOf(name, attributes) }, end };
}

function decoded(text: string): string {
  return text.includes('&') ? decodeHTML(text) : text;
}
