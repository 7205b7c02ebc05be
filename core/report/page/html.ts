import { printable } from '../printable.ts';

const ENTITIES: Record<string, string> = {
  '&': '&amp;',
  '<': '&lt;',
  '>': '&gt;',
  '"': '&quot;',
  "'": '&#39;',
};

/** Only `html` and `drawing` make one, so no string can pass for markup. */
class Markup {
  constructor(readonly source: string) {}
}

export type { Markup };

/** Null and false leave nothing, for parts that are there on a condition. */
export type Content = Markup | string | null | false | Content[];

/** A template whose every value is escaped, unless it is itself such a template. Quote each attribute. */
export function html(literals: TemplateStringsArray, ...values: Content[]): Markup {
  return new Markup(String.raw({ raw: literals }, ...values.map(sourceOf)));
}

/** A DOM element, which has escaped its own text. */
export function drawing(element: { outerHTML: string }): Markup {
  return new Markup(element.outerHTML);
}

function sourceOf(content: Content): string {
  if (content === null || content === false) return '';
  if (content instanceof Markup) return content.source;
  if (Array.isArray(content)) return content.map(sourceOf).join('');
  return printable(content).replace(/[&<>"']/g, (character) => ENTITIES[character] ?? character);
}
