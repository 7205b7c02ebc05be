import { z } from 'zod';

/** A provider writes a missing price as null, zero or less. */
export const Price = z
  .number()
  .nullable()
  .transform((price) => (price !== null && price > 0 ? price : null));
