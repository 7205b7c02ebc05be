import { tidy } from './characters.ts';
import { type ElementHandler, readElements } from './elements.ts';
import { MAX_TABLE_DEPTH, tooDeep } from './limits.ts';
import type { Line, PageLines } from './line.ts';
import { type Look, raisedText } from './styles.ts';
import { type Cell, tableLines } from './table.ts';
import { typewrittenPages } from './typewritten.ts';

/** What must happen when an element closes. */
type Effect =
  'none' | 'block' | 'page' | 'hidden' | 'raised' | 'dingbat' | 'spaced' | 'pre' | 'table' | 'cell';

interface Table {
  rows: Cell[][];
  cell: Cell | undefined;
}

/** Reads HTML in one pass and without a tree: only the open tables are held. */
export function htmlPages(html: string): PageLines[] {
  const reader = new HtmlReader();
  readElements(html, reader);
  reader.endParagraph();
  return reader.pages;
}

class HtmlReader implements ElementHandler {
  private page: PageLines = [];
  readonly pages: PageLines[] = [this.page];
  private readonly effects: Effect[] = [];
  private readonly tables: Table[] = [];
  private paragraph = '';
  /** Text of the innermost superscript or symbol-font element. */
  private inset: string | undefined;
  private isHidden = false;
  private isPre = false;

  open(look: Look): void {
    this.effects.push(this.isHidden ? 'none' : this.effectOf(look));
  }

  text(text: string): void {
    if (this.isHidden) return;
    if (this.inset === undefined) this.paragraph += text;
    else this.inset += text;
  }

  close(): void {
    const effect = this.effects.pop();
    if (effect === 'none') return;
    if (effect === 'hidden') this.isHidden = false;
    else if (effect === 'spaced') this.text(' ');
    else if (effect === 'raised' || effect === 'dingbat') this.closeInset(effect);
    else {
      this.endParagraph();
      if (effect === 'page') this.endPage();
      else if (effect === 'pre') this.isPre = false;
      else if (effect === 'table') this.emit(tableLines(this.tables.pop()?.rows ?? []));
      else if (effect === 'cell') this.setCell(undefined);
    }
  }

  private effectOf(look: Look): Effect {
    const { kind } = look;
    if (kind === 'block') return this.openBlock(look);
    if (kind === 'hidden') {
      this.isHidden = true;
      return 'hidden';
    }
    if (kind === 'break') {
      if (this.isPre) this.text('\n');
      else this.endParagraph();
      return 'none';
    }
    if (kind === 'plain' || this.inset !== undefined) return 'none';
    if (kind === 'raised' || kind === 'dingbat') return this.openInset(kind);
    this.text(' ');
    return kind === 'box' ? 'spaced' : 'none';
  }

  private openBlock({ name, breaksPageBefore, breaksPageAfter, columnSpan }: Look): Effect {
    this.endParagraph();
    if (breaksPageBefore) this.endPage();
    if (name === 'table') {
      if (this.tables.push({ rows: [], cell: undefined }) > MAX_TABLE_DEPTH)
        throw tooDeep(MAX_TABLE_DEPTH, 'tables');
      return 'table';
    }
    if (name === 'td' || name === 'th') {
      this.setCell({ lines: [], columnSpan });
      return 'cell';
    }
    if (name === 'tr') this.tables.at(-1)?.rows.push([]);
    if (name === 'li') this.paragraph = '• ';
    if (name === 'pre') {
      this.isPre = true;
      return 'pre';
    }
    return breaksPageAfter ? 'page' : 'block';
  }

  private openInset(effect: Effect): Effect {
    this.inset = '';
    return effect;
  }

  private closeInset(effect: Effect): void {
    const inset = this.inset ?? '';
    this.inset = undefined;
    if (effect === 'raised') this.text(raisedText(inset));
    else this.text(inset.trim().length === 1 ? ' • ' : inset);
  }

  private setCell(cell: Cell | undefined): void {
    const table = this.tables.at(-1);
    if (!table) return;
    table.cell = cell;
    if (!cell) return;
    if (table.rows.length === 0) table.rows.push([]);
    table.rows.at(-1)?.push(cell);
  }

  endParagraph(): void {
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
