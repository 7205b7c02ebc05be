/** A disclosure's words as they came. A submission keeps its header and textual documents, and no attachment. */
export interface Source {
  format: 'submission' | 'html' | 'text';
  body: string;
}

export const FLAGS = {
  date_only: 'have a date but no time, and count as released at the end of that day',
  zone_assumed: "have a time without a zone, which was read as New York's",
  amendment: 'amend an earlier filing',
  pdf_only_exhibit:
    'have an exhibit that is only a PDF or an image, or a page without text, which was not read',
  no_judgment: "lack an agent's answer, which counts as neutral with confidence 0 until `retry` gets one",
  unread_exhibit: 'say little themselves, and have an exhibit that may hold the news, which was not read',
  parts_unknown:
    'are calls whose remarks, questions and answers cannot be told apart, and are read as one text',
  late: 'were found only after their first tradable time',
} as const;
export type Flag = keyof typeof FLAGS;

/** Where a disclosure's ticker came from, in order of precedence. */
export type TickerSource = 'row' | 'map' | 'cover' | 'folder' | 'sec';

/** The cells of an input's other columns, unchanged and in their order, by header. */
export type OwnColumns = Record<string, string>;

export interface Disclosure {
  /** The accession number of an EDGAR filing; otherwise the row's own id, or one made from its content. */
  id: string;
  accession: string | null;
  cik: number | null;
  /** Upper case. Null when no security matched: the disclosure is scored, and has no return. */
  ticker: string | null;
  tickerSource: TickerSource | null;
  /**
   * The ticker on a filing's cover, where the firm has another today. Vendors keep all history under today's
   * ticker, and CRSP keeps each day under that day's, so prices may be under either.
   */
  tickerThen?: string | null;
  permno: number | null;
  /** Milliseconds since the epoch. */
  releasedAt: number;
  /** `8-K`, `8-K/A`, `6-K`, `earnings-call`, or whatever the row says. */
  form: string | null;
  /** 8-K item numbers, such as `2.02`. */
  items: string[];
  flags: Flag[];
  /** A return that the row brought itself, which stands in for prices. */
  ownReturn: { date: string; value: number | null } | null;
  /** They belong to the row, and are no part of the disclosure's id or key. */
  columns?: OwnColumns | undefined;
  source: Source;
}

/** A row or file that could not be used. `origin` is `path` or `path:row`. */
export interface Problem {
  origin: string;
  problem: string;
  /** As the row has them, where it has. */
  ticker?: string | null;
  date?: string | null;
}

/** One row of input, usable or not: every row is accounted for. */
export type Found = { origin: string; disclosure: Disclosure } | Problem;

export interface CleanText {
  /** A paragraph or a table row to a line. Empty when the source has no words. */
  text: string;
  flags: Flag[];
}

/** What a token budget removed from a text. */
export interface Cut {
  tokensBefore: number;
  tokensAfter: number;
  /** `[start, end)` offsets into the cleaned text, in order. Empty when all of it fits. */
  removed: [number, number][];
}

export type CutRule = 'head' | 'priority';
export type CountTokens = (text: string) => Promise<number>;
