import { groupBy } from '../../../core/collections.ts';
import type { Disclosure } from '../../../core/disclosure/disclosure.ts';
import { readSubmission, type Submission } from '../../../core/disclosure/submission.ts';
import { NotFoundError, Postponed } from '../../../core/errors.ts';
import { mayBeCommonStock, sameTicker, tickerKey } from '../../../core/market/ticker.ts';
import type { FilingRules } from '../../../core/run.ts';
import type { WantedFiling } from '../../../db/runs/filings.ts';
import { filingOf } from '../../disclosure-files/filing.ts';
import { TickerMap } from '../../disclosure-files/ticker-map.ts';
import type { FetchSubmission } from '../host.ts';

/** The latest filings may name one before the archive has it. */
const JUST_SEEN = { forMs: 600_000, askAgainSeconds: 5 };

/** `seenAt` is when a poll found it, if one did. */
export type Download = Omit<WantedFiling, 'rules'> & { rules: FilingRules; seenAt: number | null };

export interface Downloaded {
  disclosure: Disclosure;
  providerTicker: string | null;
  /** An index does not tell a filing's items, so some are only ruled out once they are here. */
  excludedReason: string | null;
}

interface Lookup {
  map: TickerMap;
  secTickersOf(cik: number): string[];
  secTickers: Set<string>;
}

/** Gets one filing, from the record if it is there, and joins it to its security. */
export function downloadWith(
  fetchSubmission: FetchSubmission,
): (download: Download, signal: AbortSignal) => Promise<Downloaded> {
  const lookups = new WeakMap<FilingRules, Lookup>();
  return async ({ accession, cik, ticker, stored, rules, seenAt }, signal) => {
    const filing = { cik, accession, isUrgent: seenAt !== null };
    const submission = stored
      ? readSubmission(Buffer.from(stored))
      : await fetchSubmission(filing, signal).catch((error) => {
          const mayCome = error instanceof NotFoundError && Date.now() - (seenAt ?? 0) < JUST_SEEN.forMs;
          throw mayCome ? new Postponed(JUST_SEEN.askAgainSeconds) : error;
        });
    const lookup = lookups.get(rules) ?? lookupOf(rules);
    lookups.set(rules, lookup);
    const disclosure = filingOf(submission, { ...lookup, folder: ticker });
    return {
      disclosure,
      providerTicker: tickerToday(disclosure, submission, lookup),
      excludedReason: lacksItems(submission, rules)
        ? `has none of the items ${rules.items.join(', ')}`
        : null,
    };
  };
}

function lookupOf({ listings, secTickers }: FilingRules): Lookup {
  const byCik = groupBy(secTickers, ({ cik }) => cik);
  return {
    map: new TickerMap(listings),
    secTickersOf: (cik) => byCik.get(cik)?.map(({ ticker }) => ticker) ?? [],
    secTickers: new Set(secTickers.map(({ ticker }) => tickerKey(ticker))),
  };
}

/** A provider keeps a firm's whole history under today's ticker, and its old one may be another firm's by now. */
function tickerToday({ ticker, cik }: Disclosure, { filers }: Submission, lookup: Lookup): string | null {
  if (ticker === null) return null;
  const ofAnyFiler = filers.flatMap((filer) => lookup.secTickersOf(filer.cik));
  if (ofAnyFiler.some((today) => sameTicker(today, ticker))) return ticker;
  const renamed = cik === null ? undefined : lookup.secTickersOf(cik).find(mayBeCommonStock);
  return renamed ?? (lookup.secTickers.has(tickerKey(ticker)) ? null : ticker);
}

/** Only an 8-K has items. */
function lacksItems({ form, items }: Submission, rules: FilingRules): boolean {
  return (
    form.startsWith('8-K') && rules.items.length > 0 && !items.some((item) => rules.items.includes(item))
  );
}
