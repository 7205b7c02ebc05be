import pLimit from 'p-limit';
import { explain } from '../../../core/errors.ts';
import { firstFew } from '../../../core/quoted.ts';
import { ListingRetries, type ListingWaits } from './listing-retries.ts';
import type { IndexRow } from './replies.ts';

/** Enough to fill ten requests a second when each takes most of one. */
const IN_FLIGHT = 8;
const MOST_NAMED = 10;

export interface ListedFiling extends IndexRow {
  /** Of the firm that it was found under. */
  ticker: string | null;
}

export interface ListingOptions extends ListingWaits {
  /** In New York. */
  today: string;
  signal: AbortSignal;
  onProgress?(done: number, total: number): void;
}

/** One listing under way: what it has found, and what it could not read. */
export class Listing {
  private readonly retries: ListingRetries;
  private readonly found = new Map<string, ListedFiling>();
  private readonly missedByCause = new Map<string, string[]>();

  constructor(readonly options: ListingOptions) {
    this.retries = new ListingRetries(options.signal, options);
  }

  /** Undefined, and a gap that names `what`, if the page is missing or keeps failing. */
  async read<T>(what: string, request: (signal: AbortSignal) => Promise<T | null>): Promise<T | undefined> {
    try {
      const page = await this.retries.ask(request);
      if (page !== null) return page;
      this.miss(what, 'EDGAR has no such page.');
    } catch (error) {
      this.options.signal.throwIfAborted();
      this.miss(what, explain(error));
    }
    return undefined;
  }

  async each<T>(items: T[], list: (item: T) => Promise<void>): Promise<void> {
    let done = 0;
    await pLimit(IN_FLIGHT).map(items, async (item) => {
      this.options.signal.throwIfAborted();
      await list(item);
      this.options.onProgress?.(++done, items.length);
    });
  }

  /** Among co-filers, one with a ticker wins and then the lowest CIK, so that their order decides nothing. */
  add(row: IndexRow, ticker: string | null): void {
    const known = this.found.get(row.accession);
    if (known && (Number(!ticker) - Number(!known.ticker) || row.cik - known.cik) >= 0) return;
    // The copy keeps a short slice from holding a whole index in memory.
    const filing = structuredClone({ ...row, ticker });
    this.found.delete(filing.accession);
    this.found.set(filing.accession, filing);
  }

  miss(what: string, cause: string): void {
    if (!this.missedByCause.get(cause)?.push(what)) this.missedByCause.set(cause, [what]);
  }

  filings(): ListedFiling[] {
    return [...this.found.values()].sort((a, b) =>
      (a.filedOn === b.filedOn ? a.accession < b.accession : a.filedOn < b.filedOn) ? -1 : 1,
    );
  }

  /** One sentence for each cause. */
  gaps(): string[] {
    return [...this.missedByCause]
      .map(
        ([cause, missed]) => `Could not list the filings of ${firstFew(missed.sort(), MOST_NAMED)}: ${cause}`,
      )
      .sort();
  }
}
