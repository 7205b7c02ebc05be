const MEGABYTE = 1_000_000;

/** Far above real input: the largest submissions pass 100 MB, and a row's text rarely passes 1 MB. */
export const LIMITS = {
  /** A submission, web page, text file, workbook or Parquet row group, once unpacked. Each is held whole. */
  documentBytes: 500 * MEGABYTE,
  rowCharacters: 50 * MEGABYTE,
  /** Text packs about 5 to 1. Only a file made to fill a disk does this well for long. */
  packingRatio: 200,
  /** The ratio is not checked below this size. */
  freelyUnpackedBytes: 200 * MEGABYTE,
  /** From each sheet's first cell to its last, filled or not. */
  workbookCells: 50_000_000,
  /** Of JSON values, and of folders. */
  depth: 64,
  rowsAboveHeader: 50,
  brokenQuotes: 100,
} as const;
