import { MAX_HTML_DEPTH, tooDeep } from './limits.ts';
import type { Look } from './styles.ts';
import { scanHtml, type Tag, type TagHandler } from './tags.ts';

export interface ElementHandler {
  open(look: Look): void;
  /** Called once for each `open`, innermost first. */
  close(): void;
  text(text: string): void;
}

/** The elements that a start tag ends, if they are still open. */
const ENDED_BY = new Map([
  ['td', ['td', 'th']],
  ['th', ['td', 'th']],
  ['tr', ['tr', 'td', 'th']],
  ['p', ['p']],
]);

/** Reads HTML as properly nested elements, whatever end tags its writer left out or added. */
export function readElements(html: string, handler: ElementHandler): void {
  const nesting = new Nesting(handler);
  scanHtml(html, nesting);
  nesting.closeFrom(0);
}

class Nesting implements TagHandler {
  /** For each name, the depths at which it is open: no end tag has to search. */
  private readonly depths = new Map<string, number[]>();
  private readonly tables = this.depthsOf('table');
  /** For each open element, the list that holds its depth. */
  private readonly open: number[][] = [];

  constructor(private readonly handler: ElementHandler) {}

  text(text: string): void {
    this.handler.text(text);
  }

  tag({ name, isClosing, isEmpty, look }: Tag): void {
    const depths = this.depthsOf(name);
    if (isClosing) {
      // Browsers break the line at a stray `</p>` or `</br>`.
      if (!this.close(depths) && (name === 'p' || name === 'br')) this.empty(look);
      return;
    }
    if (look.kind === 'block') this.closeImplied(name);
    if (isEmpty) this.empty(look);
    else {
      if (this.open.length >= MAX_HTML_DEPTH) throw tooDeep(MAX_HTML_DEPTH, 'elements');
      depths.push(this.open.length);
      this.open.push(depths);
      this.handler.open(look);
    }
  }

  closeFrom(depth: number): void {
    while (this.open.length > depth) {
      this.open.pop()?.pop();
      this.handler.close();
    }
  }

  private closeImplied(name: string): void {
    for (const ended of ENDED_BY.get(name) ?? []) this.close(this.depthsOf(ended));
  }

  /** Nothing inside a table closes what is outside it. */
  private close(depths: number[]): boolean {
    if (depths.length === 0) return false;
    const depth = depths.at(-1) ?? 0;
    if (depth < (this.tables.at(-1) ?? 0)) return false;
    this.closeFrom(depth);
    return true;
  }

  private empty(look: Look): void {
    this.handler.open(look);
    this.handler.close();
  }

  private depthsOf(name: string): number[] {
    let depths = this.depths.get(name);
    if (!depths) {
      depths = [];
      this.depths.set(name, depths);
    }
    return depths;
  }
}
