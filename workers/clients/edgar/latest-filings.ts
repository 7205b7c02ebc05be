import { OutageError } from '../../../core/errors.ts';
import { dateInNewYork, instantAt, NEW_YORK } from '../../../core/market/time.ts';
import { FILING_DAY_ENDS } from '../../../core/trading/rules.ts';
import { retrying } from '../../repeat.ts';
import { businessDayBefore } from './business-days.ts';
import { type EdgarClient, FEED_PAGE_ENTRIES } from './client.ts';
import type { FeedPage } from './replies.ts';

/** Any later page is a 503, which is no outage. */
const LAST_START = 5000;
/** New entries push the rest down, which only repeats some. One that is withdrawn pulls them up. */
const OVERLAP_ENTRIES = 10;
/** A filing is listed by its acceptance time, and published some minutes after it. */
const OVERLAP_MS = 900_000;
const SECOND_TRY_MS = 250;

interface FeedQuery {
  /** EDGAR takes it for a prefix. */
  form: string;
  /** The newest acceptance time that the last whole reading found. Null before the first. */
  after: number | null;
  /** Also read the previous evening again, whose filings are held back until the morning. */
  sweeps: boolean;
}

/** The feed's pages from the newest, as far back as anything may be new. `fallsShort` marks an end before that. */
export async function* latestFilings(
  client: EdgarClient,
  { form, after, sweeps }: FeedQuery,
  signal: AbortSignal,
): AsyncGenerator<FeedPage & { fallsShort: boolean }> {
  const met = new Set<string>();
  let newest = after;
  for (let start = 0; ; start = Math.min(start + FEED_PAGE_ENTRIES - OVERLAP_ENTRIES, LAST_START)) {
    const page = await retrying(
      signal,
      () => client.latestFilings(form, start, signal),
      (error, tries) => (tries === 1 && !(error instanceof OutageError) ? SECOND_TRY_MS : undefined),
    );
    const { entries, unreadable } = page;
    const before = met.size;
    for (const { accession, cik } of entries) met.add(`${accession} ${cik}`);
    const oldest = entries.at(-1)?.acceptedAt ?? 0;
    newest ??= entries[0]?.acceptedAt ?? 0;
    const isLast =
      start === LAST_START || entries.length + unreadable < FEED_PAGE_ENTRIES || met.size === before;
    yield { ...page, fallsShort: isLast && after !== null && oldest > after };
    if (isLast || oldest < (sweeps ? eveningBefore(newest) : newest - OVERLAP_MS)) return;
  }
}

function eveningBefore(at: number): number {
  return instantAt(businessDayBefore(dateInNewYork(at)), FILING_DAY_ENDS, NEW_YORK);
}
