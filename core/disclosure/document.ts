import { htmlPages, isHtml } from './html.ts';
import type { Line } from './line.ts';
import { joinPages } from './pages.ts';
import { typewrittenPages } from './typewritten.ts';

/** The lines of one document of a submission, which is either HTML or fixed-width text. */
export function documentLines(content: string): Line[] {
  return joinPages(isHtml(content) ? htmlPages(content) : typewrittenPages(content));
}
