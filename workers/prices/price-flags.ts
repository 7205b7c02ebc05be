import type { TableFlags } from '../tables/table-flags.ts';

export const DEFAULT_BENCHMARK = 'SPY';

export interface PriceFlags {
  /** Files, or folders of them. */
  prices?: string[] | undefined;
  benchmark?: string | undefined;
  /** `NAME=HEADER` pairs. */
  priceColumn?: string[] | undefined;
}

/** `ticker` is for a file that names none, in a column or in its own name. */
export type PriceFileFlags = PriceFlags & TableFlags & { ticker?: string | undefined };
