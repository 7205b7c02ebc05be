import { Parser } from 'htmlparser2';
import { InputError } from '../errors.ts';
import { tidy } from './characters.ts';
import { MAX_HTML_DEPTH, MAX_TABLE_DEPTH } from './limits.ts';
import type { Line, Page } from './line.ts';
import { BREAK_AFTER, BREAK_BEFORE, DINGBATS, HIDDEN, INLINE, RAISED, raisedText, SPACED } from './styles.ts';
import { type Cell, tableLines } from './table.ts';
import { typewrittenPages } from './typewritten.ts';

const BLOCKS = new Set(
  'address article aside blockquote body caption center dd div dl dt figcaption figure footer h1 h2 h3 h4 h5 h6 header hr li main nav ol p pre section table td th tr ul'.split(
    ' ',
  ),
);
const UNSEEN = new Set(['script', 'style', 'title', 'template', 'noscript', 'xml', 'ix:header', 'ix:hidden']);

/** What must happen when an element closes. */
type Effect =
  'none' | 'block' | 'page' | 'hidden' | 'raised' | 'dingbat' | 'spaced' | 'pre' | 'table' | 'cell';

interface Table {
  rows: Cell[][];
  cell: Cell | undefined;
}

/** Reads HTML in one pass and without a tree: only the open tables are held. */
export function htmlPages(html: string): Page[] {
  const reader = new HtmlReader();
  new Parser(reader, { recognizeSelfClosing: true }).end(html);
  return reader.pages;
}

class HtmlReader {
  private page: Page = [];
  readonly pages: Page[] = [this.page];
  private readonly effects: Effect[] = [];
  private readonly tables: Table[] = [];
  private paragraph = '';
  /** Text of the innermost superscript or symbol-font element. */
  private inset: string | undefined;
  private isHidden = false;
  private isPre = false;

  onopentag(name: string, attributes: Record<string, string>): void {
    if (this.effects.length >= MAX_HTML_DEPTH) throw tooDeep(`${MAX_HTML_DEPTH} elements`);
    this.effects.push(this.isHidden ? 'none' : this.open(name, attributes.style ?? '', attributes));
  }

  ontext(text: string): void {
    if (this.isHidden) return;
    if (this.inset === undefined) this.paragraph += text;
    else this.inset += text;
  }

  onclosetag(): void {
    const effect = this.effects.pop();
    if (effect === 'none') return;
    if (effect === 'hidden') this.isHidden = false;
    else if (effect === 'spaced') this.ontext(' ');
    else if (effect === 'raised' || effect === 'dingbat') this.closeInset(effect);
    else {
      this.endParagraph();
      if (effect === 'page') this.endPage();
      else if (effect === 'pre') this.isPre = false;
      else if (effect === 'table') this.emit(tableLines(this.tables.pop()?.rows ?? []));
      else if (effect === 'cell') this.setCell(undefined);
    }
  }

  onend(): void {
    this.endParagraph();
  }

  private open(name: string, style: string, attributes: Record<string, string>): Effect {
    if (UNSEEN.has(name) || 'hidden' in attributes || HIDDEN.test(style)) {
      this.isHidden = true;
      return 'hidden';
    }
    if (name === 'br') {
      if (this.isPre) this.ontext('\n');
      else this.endParagraph();
      return 'none';
    }
    if (BLOCKS.has(name) && !(name === 'div' && INLINE.test(style)))
      return this.openBlock(name, style, attributes);
    if (name === 'page') this.endPage();
    if (this.inset !== undefined) return 'none';
    if (name === 'sup' || RAISED.test(style)) return this.openInset('raised');
    if (DINGBATS.test(attributes.face ?? style)) return this.openInset('dingbat');
    if (!SPACED.test(style)) return 'none';
    this.ontext(' ');
    return INLINE.test(style) ? 'spaced' : 'none';
  }

  private openBlock(name: string, style: string, attributes: Record<string, string>): Effect {
    this.endParagraph();
    if (BREAK_BEFORE.test(style)) this.endPage();
    if (name === 'table') {
      if (this.tables.push({ rows: [], cell: undefined }) > MAX_TABLE_DEPTH)
        throw tooDeep(`${MAX_TABLE_DEPTH} tables`);
      return 'table';
    }
    if (name === 'td' || name === 'th') {
      this.setCell({ lines: [], columnSpan: Math.max(Number(attributes.colspan) || 1, 1) });
      return 'cell';
    }
    if (name === 'tr') this.tables.at(-1)?.rows.push([]);
    if (name === 'li') this.paragraph = '• ';
    if (name === 'pre') {
      this.isPre = true;
      return 'pre';
    }
    return BREAK_AFTER.test(style) ? 'page' : 'block';
  }

  private openInset(effect: Effect): Effect {
    this.inset = '';
    return effect;
  }

  private closeInset(effect: Effect): void {
    const inset = this.inset ?? '';
    this.inset = undefined;
    if (effect === 'raised') this.ontext(raisedText(inset));
    else this.ontext(inset.trim().length === 1 ? ' • ' : inset);
  }

  private setCell(cell: Cell | undefined): void {
    const table = this.tables.at(-1);
    if (!table) return;
    table.cell = cell;
    if (!cell) return;
    if (table.rows.length === 0) table.rows.push([]);
    table.rows.at(-1)?.push(cell);
  }

  private endParagraph(): void {
    const raw = this.paragraph + (this.inset ?? '');
    if (raw === '') return;
    this.paragraph = '';
    if (this.inset !== undefined) this.inset = '';
    if (this.isPre) {
      this.emit(typewrittenPages(raw).flat());
      return;
    }
    const text = tidy(raw);
    if (text !== '') this.emit([{ text, isData: false }]);
  }

  private emit(lines: Line[]): void {
    const table = this.tables.at(-1);
    if (table && !table.cell) table.rows.push([{ lines, columnSpan: 1 }], []);
    else for (const line of lines) (table?.cell?.lines ?? this.page).push(line);
  }

  private endPage(): void {
    if (this.tables.length > 0 || this.page.length === 0) return;
    this.page = [];
    this.pages.push(this.page);
  }
}

function tooDeep(what: string): InputError {
  return new InputError(`The HTML is nested more than ${what} deep; repair it, or give its plain text.`);
}
