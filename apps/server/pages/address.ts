import type { Request } from 'express';
import { distance } from 'fastest-levenshtein';
import type { z } from 'zod';
import { InputError } from '../../../core/errors.ts';
import { filled } from './form-values.ts';

const SHORTEST_MISSPELT = 4;

/**
 * What a page's address says of the schema's fields. Mail programs and sites add fields of their own to a link, and
 * those are passed over. A near miss is refused, since the page would silently show more than was asked for.
 */
export function givenIn({ query }: Request, { shape }: z.ZodObject): Record<string, string> {
  const known = Object.keys(shape);
  for (const name of Object.keys(query)) {
    if (known.includes(name) || name.length < SHORTEST_MISSPELT) continue;
    const meant = known.find((field) => distance(field, name.toLowerCase()) <= 1);
    if (meant) throw new InputError(`this address has "${name}", where the page takes "${meant}".`);
  }
  return filled(Object.entries(query).filter(([name]) => known.includes(name)));
}

export function queryOf<Schema extends z.ZodObject>(request: Request, schema: Schema): z.output<Schema> {
  return schema.parse(givenIn(request, schema));
}
