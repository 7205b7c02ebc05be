/** The usual ways to write the ticker `*` with its exchange, all of which `tickerKey` undoes. */
export const TICKER_FRAMES = [
  '*',
  'NYSE:*',
  'NYSE: *',
  'NASDAQ:*',
  'NASDAQ: *',
  'AMEX:*',
  '*.US',
  '* US',
  '* US EQUITY',
  '*-US',
  '*.O',
  '*.OQ',
  '*.N',
];

/** What sources write differently for one security: `BRK.B`, `BRK/B` and `brk-b.us` are all `BRK-B`. */
export function tickerKey(ticker: string): string {
  return (
    ticker
      .toUpperCase()
      .replace(/^(?:[$^]|(?:NYSE|NASDAQ|AMEX) ?: ?)/, '')
      // Refinitiv's exchanges. Its `.A` could be a class, and the N of `BAC.PR.N` is a preferred series.
      .replace(/^([A-Z]+)\.(?:OQ?|N)$/, '$1')
      .replace(/(?:[.-]US| U[SNWQ](?: EQUITY)?)$/, '')
      .replace(/[./_ ]+/g, '-')
  );
}

export function sameTicker(a: string, b: string): boolean {
  return tickerKey(a) === tickerKey(b);
}

/** False for what a suffix marks as a preferred share, a warrant, a unit or a right, such as `JPM-PC`. */
export function mayBeCommonStock(ticker: string): boolean {
  return !/-(?:PR?-?[A-Z]?|W[ST]?|UN?|RT?|RI)$/.test(tickerKey(ticker));
}
