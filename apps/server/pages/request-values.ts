import { type Request, type RequestHandler, raw } from 'express';
import { distance } from 'fastest-levenshtein';
import type { z } from 'zod';
import { InputError } from '../../../core/errors.ts';
import type { NamedFile } from '../../operations/runs/posted-rows.ts';
import { USUAL_BODY_BYTES } from '../route.ts';

const SHORTEST_MISSPELT = 4;

/** A form sends its empty fields too. */
function filled(values: Iterable<[string, unknown]>): Record<string, string> {
  const texts = [...values].map(([name, value]) => [name, String(value).trim()]);
  return Object.fromEntries(texts.filter(([, text]) => text !== ''));
}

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

/** Reads the body for `formOf`. */
export function readForm(limit = USUAL_BODY_BYTES): RequestHandler {
  return raw({ type: () => true, limit });
}

export interface Form {
  values: Record<string, string>;
  uploads(field: string): Promise<NamedFile[]>;
}

export async function formOf(request: Request): Promise<Form> {
  const body = new Response(request.body, { headers: { 'content-type': request.get('content-type') ?? '' } });
  const sent = await body.formData().catch(() => {
    throw new InputError('the form cannot be read; send it from its page.');
  });
  return {
    values: filled([...sent].filter(([, value]) => typeof value === 'string')),
    async uploads(field) {
      const uploads: NamedFile[] = [];
      // A field with no file chosen sends one without a name.
      for (const file of sent.getAll(field))
        if (typeof file !== 'string' && file.name)
          uploads.push([file.name, new Uint8Array(await file.arrayBuffer())]);
      return uploads;
    },
  };
}
