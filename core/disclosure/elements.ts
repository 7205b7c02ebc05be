import { MAX_HTML_DEPTH, tooDeep } from './limits.ts';
import type { Look } from './styles.ts';
import { scanHtml, type Tag } from './tags.ts';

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
  /** For each name, the depths at which it is open: no end tag has to search. */
  const depthsByName = new Map<string, number[]>();
  const tables = depthsOf('table');
  /** For each open element, the list that holds its depth. */
  const open: number[][] = [];
  scanHtml(html, { tag, text: (text) => handler.text(text) });
  closeFrom(0);

  function tag({ name, isClosing, isEmpty, look }: Tag): void {
    const depths = depthsOf(name);
    if (isClosing) {
      // Browsers break the line at a stray `</p>` or `</br>`.
      if (!close(depths) && (name === 'p' || name === 'br')) empty(look);
      return;
    }
    if (look.kind === 'block') for (const ended of ENDED_BY.get(name) ?? []) close(depthsOf(ended));
    if (isEmpty) empty(look);
    else {
      if (open.length >= MAX_HTML_DEPTH) throw tooDeep(MAX_HTML_DEPTH, 'elements');
      depths.push(open.length);
      open.push(depths);
      handler.open(look);
    }
  }

  function closeFrom(depth: number): void {
    while (open.length > depth) {
      open.pop()?.pop();
      handler.close();
    }
  }

  /** Nothing inside a table closes what is outside it. */
  function close(depths: number[]): boolean {
    if (depths.length === 0) return false;
    const depth = depths.at(-1) ?? 0;
    if (depth < (tables.at(-1) ?? 0)) return false;
    closeFrom(depth);
    return true;
  }

  function empty(look: Look): void {
    handler.open(look);
    handler.close();
  }

  function depthsOf(name: string): number[] {
    let depths = depthsByName.get(name);
    if (!depths) {
      depths = [];
      depthsByName.set(name, depths);
    }
    return depths;
  }
}
