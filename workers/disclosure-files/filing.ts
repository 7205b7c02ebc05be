import type { Disclosure, Flag } from '../../core/disclosure/disclosure.ts';
import type { Submission } from '../../core/disclosure/submission.ts';
import { InputError } from '../../core/errors.ts';
import { mayBeCommonStock, sameTicker } from '../../core/market/ticker.ts';
import { dateInNewYork, endOfDay, fromEdgarTime } from '../../core/market/time.ts';
import type { TickerMap } from './ticker-map.ts';

/** What is known of a filing's security beside its own cover page. */
interface SecurityClues {
  /** The user's word on this very filing. */
  given?: string | null | undefined;
  map?: TickerMap;
  /** The ticker that the filing was downloaded under, which is the firm's on the day of the download. */
  folder?: string | null;
  /** A firm's tickers in the SEC's list, which knows only today's. */
  secTickersOf?: (cik: number) => string[];
  /** For when nothing else says; it also chooses among the classes on a cover. */
  fallback?: string | null;
}

type Security = Pick<Disclosure, 'cik' | 'ticker' | 'tickerSource' | 'tickerThen'>;

export function filingOf(submission: Submission, clues: SecurityClues = {}): Disclosure {
  const { accession, form, items, acceptedAt, source } = submission;
  const releasedAt = releaseTimeOf(submission);
  const flags: Flag[] = [];
  if (acceptedAt === null) flags.push('date_only');
  if (form.endsWith('/A')) flags.push('amendment');
  return {
    id: accession,
    accession,
    ...securityOf(submission, dateInNewYork(releasedAt), clues),
    permno: null,
    releasedAt,
    form: form || null,
    items,
    flags,
    ownReturn: null,
    source,
  };
}

function releaseTimeOf({ acceptedAt, filedOn }: Submission): number {
  const releasedAt = acceptedAt ? fromEdgarTime(acceptedAt) : filedOn ? endOfDay(filedOn) : Number.NaN;
  if (Number.isNaN(releasedAt)) throw new InputError('its header has no acceptance time and no filing date');
  return releasedAt;
}

/** The user's map, then the cover page, then the folder, then the SEC's list. */
function securityOf({ filers, coverTickers }: Submission, date: string, clues: SecurityClues): Security {
  const { given, map, folder, secTickersOf, fallback } = clues;
  // Sorted, so that the order in which co-filers are listed decides nothing.
  const ciks = filers.map((filer) => filer.cik).sort((a, b) => a - b);
  const isFree = (ticker: string): boolean => !map?.isTaken(ticker, date, ciks);
  const cik = filers[0]?.cik ?? null;
  if (given) return { cik, ticker: given, tickerSource: 'row' };

  const mapped = ciks.flatMap((cik) =>
    (map?.securitiesOf(cik, date) ?? []).map((it): Candidate => ({ cik, ...it, tickerSource: 'map' })),
  );
  const choice = firstAmong(mapped, folder ? [folder] : []) ?? firstAmong(mapped, coverTickers) ?? mapped[0];
  if (choice) return choice;

  const downloaded: Candidate[] = folder ? [{ cik, ticker: folder, tickerSource: 'folder' }] : [];
  const listed = ciks.flatMap((cik) =>
    (secTickersOf?.(cik) ?? []).map((ticker): Candidate => ({ cik, ticker, tickerSource: 'sec' })),
  );
  const today = [...downloaded, ...listed].filter(({ ticker }) => mayBeCommonStock(ticker) && isFree(ticker));
  const cover = coverTickers.filter(isFree);
  const lastResort: Candidate[] = fallback ? [{ cik, ticker: fallback, tickerSource: 'row' }] : [];
  const confirmed = firstAmong([...lastResort, ...today], cover);
  if (confirmed) return { ...confirmed, tickerSource: 'cover' };
  if (!cover[0]) return today[0] ?? lastResort[0] ?? { cik, ticker: null, tickerSource: null };
  if (!today[0]) return { cik, ticker: cover[0], tickerSource: 'cover' };
  // The firm has been renamed since. Its old ticker may be another's by now, as FB is a fund's.
  return { ...today[0], tickerThen: cover[0] };
}

interface Candidate extends Security {
  ticker: string;
}

function firstAmong(candidates: Candidate[], tickers: string[]): Candidate | undefined {
  return candidates.find(({ ticker, tickerThen }) =>
    tickers.some((it) => sameTicker(it, ticker) || sameTicker(it, tickerThen ?? ticker)),
  );
}

/** sec-edgar-downloader saves `TICKER/FORM/ACCESSION/full-submission.txt`, or a CIK in place of the ticker. */
export function folderTickerOf(absolutePath: string): string | null {
  const [ticker = '', form = '', accession = ''] = absolutePath.split(/[\\/]/).slice(-4);
  const inLayout = /^\d{10}-\d\d-\d{6}$/.test(accession) && /^[A-Z\d][A-Z\d -]*$/.test(form);
  return inLayout && /^[A-Z]{1,5}(?:[.-][A-Z]{1,3})?$/.test(ticker) ? ticker : null;
}
