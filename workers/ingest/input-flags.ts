import type { TableFlags } from '../tables/table-flags.ts';

/** `ticker`, `releasedAt` and `form` are for input that does not say. */
export interface InputFlags extends TableFlags {
  ticker?: string | undefined;
  releasedAt?: string | undefined;
  form?: string | undefined;
  manifest?: string | undefined;
  tickerMap?: string | undefined;
  /** `NAME=HEADER` pairs. */
  column?: string[] | undefined;
}

/** `timeOptional`: only the text is needed. A disclosure without a time then has a `releasedAt` of 0. */
export type ReadFlags = InputFlags & { timeOptional?: boolean };
