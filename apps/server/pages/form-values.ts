import { type Request, type RequestHandler, raw } from 'express';
import { z } from 'zod';
import { InputError } from '../../../core/errors.ts';
import { wordsOf } from '../../../core/setting.ts';
import type { NamedFile } from '../../operations/runs/posted-rows.ts';
import { USUAL_BODY_BYTES } from '../route.ts';

/** A form sends its empty fields too. */
export function filled(values: Iterable<[string, unknown]>): Record<string, string> {
  const texts = [...values].map(([name, value]) => [name, String(value).trim()]);
  return Object.fromEntries(texts.filter(([, text]) => text !== ''));
}

export function listOf(item: z.ZodString, most: number): z.ZodType<string[], string> {
  return z.string().transform(wordsOf).pipe(z.array(item).min(1).max(most));
}

/** Reads the body for `formOf`. */
export function formBody(limit = USUAL_BODY_BYTES): RequestHandler {
  return raw({ type: () => true, limit });
}

export async function formOf(
  request: Request,
): Promise<{ values: Record<string, string>; uploads(field: string): Promise<NamedFile[]> }> {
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
