import { z } from 'zod';
import type { Gate } from '../../../core/gate.ts';
import type { Bar } from '../../../core/market/daily-returns.ts';

/** A provider writes a missing price as null, zero or less. */
export const Price = z
  .number()
  .nullable()
  .transform((price) => (price !== null && price > 0 ? price : null));

export interface ProviderAccess {
  token?: string | undefined;
  url?: string | undefined;
  gate: Gate;
}

/** Both dates are included. Null if the provider knows no such ticker. */
export type FetchBars = (
  ticker: string,
  from: string,
  to: string,
  signal: AbortSignal,
) => Promise<Bar[] | null>;
