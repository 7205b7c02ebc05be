/** The last two have no time of day: they begin when a watched folder, or EDGAR's latest filings, have news. */
export type RoundKind = TimedKind | 'folder' | 'poll';
export const TIMED_KINDS = ['nightly', 'pre-open'] as const;
export type TimedKind = (typeof TIMED_KINDS)[number];

/** Times of day in New York, as `HH:MM`, in order. A kind with none never comes due. */
export type Timetable = Record<TimedKind, string[]>;

/** How a round's latest try went. `held`: the feed answered, and what it had could not be submitted. */
export type FeedState = 'reading' | 'read' | 'failed' | 'held';

/** What a signal says of its round. Only the first two are the whole truth. */
export type SignalStatus = 'complete' | 'nothing_filed' | 'incomplete' | 'feed_failed';

export function isWhole(status: string | null): boolean {
  return status === 'complete' || status === 'nothing_filed';
}

/** The wait after a number of failed tries, which doubles up to a quarter of an hour. */
export function backOffMs(firstMs: number, tries: number): number {
  return Math.min(firstMs * 2 ** (tries - 1), 900_000);
}
