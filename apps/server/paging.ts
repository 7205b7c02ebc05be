import { z } from 'zod';
import { InputError } from '../../core/errors.ts';

/** Fits an `integer` column. */
export const Serial = z.int32().nonnegative();

export const NextCursor = z.string().nullable().describe('Null on the last page.');

export function pagingQuery(
  usual: number,
  most: number,
): { limit: z.ZodDefault<z.ZodCoercedNumber>; cursor: z.ZodOptional<z.ZodString> } {
  return {
    limit: z.coerce.number().int().min(1).max(most).default(usual),
    cursor: z.string().max(200).optional().describe("The previous page's next_cursor."),
  };
}

export function placeIn<Place>(cursor: string | undefined, schema: z.ZodType<Place>): Place | undefined {
  if (cursor === undefined) return undefined;
  try {
    return schema.parse(JSON.parse(Buffer.from(cursor, 'base64url').toString()));
  } catch {
    throw new InputError("that is no cursor of this list; pass a page's next_cursor as it came.");
  }
}

/** `rows` were fetched with one more than the limit, which tells whether another page follows. */
export function pageOf<Row>(
  rows: Row[],
  limit: number,
  placeOf: (row: Row) => unknown,
): { page: Row[]; next_cursor: string | null } {
  const page = rows.slice(0, limit);
  if (rows.length <= limit) return { page, next_cursor: null };
  return { page, next_cursor: cursorOf(placeOf(page.at(-1) as Row)) };
}

export function cursorOf(place: unknown): string {
  return Buffer.from(JSON.stringify(place)).toString('base64url');
}
