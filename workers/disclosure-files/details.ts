import { callHeading } from '../../core/disclosure/calls/heading.ts';
import { isCall } from '../../core/disclosure/calls/recognise.ts';
import type { Disclosure, Flag, Source } from '../../core/disclosure/disclosure.ts';
import { InputError } from '../../core/errors.ts';
import { hashOfValue } from '../../core/hash.ts';
import { EARNINGS_CALL, type Release, returnDates } from '../../core/market/returns.ts';
import { dateInNewYork } from '../../core/market/time.ts';
import { Conventions, type Moment } from '../tables/conventions.ts';
import type { TableSpec } from '../tables/read-table.ts';
import { asTicker } from '../tables/security-cells.ts';
import type { DisclosureColumn } from './disclosure-headers.ts';
import type { ReadSettings } from './input-settings.ts';
import type { TickerMap } from './ticker-map.ts';

/** What a row, a manifest or the settings say about a text. */
export interface Details {
  id: string | null;
  ticker: string | null;
  cik: number | null;
  permno: number | null;
  released: Moment | null;
  /** Why `released` cannot be trusted, unless the text is a call. */
  doubt?: string | undefined;
  form: string | null;
  items: string[];
  /** Without a date, it is taken to be the first close's. */
  ownReturn: { date: string | null; value: number | null } | null;
  columns?: Disclosure['columns'];
}

/** What holds for all the input. */
export interface InputContext {
  settings: ReadSettings;
  table: TableSpec<DisclosureColumn>;
  defaults: Details;
  map: TickerMap;
}

export function detailsInSettings(settings: ReadSettings): Details {
  const ticker = settings.ticker === undefined ? null : asTicker(settings.ticker);
  if (settings.ticker !== undefined && ticker === null) {
    throw new InputError(`--ticker ${settings.ticker} is not a ticker; give one, such as AAPL.`);
  }
  const released = settings.releasedAt === undefined ? null : momentInFlag(settings.releasedAt, settings);
  const form = settings.form ? formName(settings.form) : null;
  return { id: null, ticker, cik: null, permno: null, released, form, items: [], ownReturn: null };
}

function momentInFlag(text: string, settings: ReadSettings): Moment {
  try {
    const moment = momentIn(text, settings);
    if (!moment) throw new InputError('is not a time; write it like "2024-05-02 16:05"');
    return moment;
  } catch (error) {
    throw error instanceof InputError ? new InputError(`--released-at ${text} ${error.message}.`) : error;
  }
}

function momentIn(text: string, settings: ReadSettings): Moment | null {
  const conventions = new Conventions(settings);
  const spelling = conventions.spellingOf(text);
  return spelling && conventions.moment(spelling);
}

export function formName(written: string): string {
  if (
    /^(?:(?:earnings|conference|calls?|transcripts?)[ _-]*)+$/i.test(written) &&
    /call|transcript/i.test(written)
  ) {
    return EARNINGS_CALL;
  }
  const [, number, amended] = /^(?:form )?([68])-?k(\/a)?$/i.exec(written) ?? [];
  return number ? `${number}-K${amended ? '/A' : ''}` : written;
}

export function disclosureOf(source: Source, details: Details, context: InputContext): Disclosure {
  const { defaults, settings, map } = context;
  const form = details.form ?? defaults.form ?? (isCall(source) ? EARNINGS_CALL : null);
  const { cik, permno, items } = details;
  const doubt = form !== EARNINGS_CALL && details.released && details.doubt;
  if (doubt && !defaults.released) throw new InputError(doubt);
  const given = (doubt ? null : details.released) ?? defaults.released;
  const isNamed = (details.ticker ?? defaults.ticker ?? cik ?? permno) !== null;
  const heading = form === EARNINGS_CALL && !(given && isNamed) ? callHeading(source) : null;
  const released = given ?? (heading?.time ? momentIn(heading.time, settings) : null);
  if (!released && !settings.timeOptional) {
    throw new InputError(
      'it has no release time; give one in a released_at column, a --manifest or --released-at',
    );
  }
  const releasedAt = released?.at ?? 0;
  const flags: Flag[] = [];
  if (released?.dateOnly) flags.push('date_only');
  if (released?.zoneAssumed) flags.push('zone_assumed');
  if (form?.endsWith('/A')) flags.push('amendment');

  const date = dateInNewYork(releasedAt);
  const mapped = details.ticker || cik === null ? undefined : map.securitiesOf(cik, date)[0];
  const ticker =
    details.ticker ?? mapped?.ticker ?? defaults.ticker ?? (isNamed ? null : (heading?.ticker ?? null));
  const release = { releasedAt, form, flags };
  return {
    id: details.id ?? `${ticker ?? 'text'}-${digestOf([ticker, cik, permno, releasedAt, form], source)}`,
    accession: null,
    cik,
    ticker,
    tickerSource: mapped ? 'map' : ticker === null ? null : 'row',
    ...mapped,
    permno,
    ...release,
    items,
    ownReturn: datedReturn(details.ownReturn, release),
    columns: details.columns,
    source,
  };
}

/** Saving a file again may change its white space and how it writes accents, and must not change its id. */
function digestOf(facts: unknown[], { body }: Source): string {
  return hashOfValue([...facts, body.normalize().replace(/\s+/g, '')]).slice(0, 16);
}

export function datedReturn(own: Details['ownReturn'], release: Release): Disclosure['ownReturn'] {
  if (own === null) return null;
  const date = own.date ?? returnDates(release).reaction;
  if (date === null) throw new InputError('its return has no date; add a return_date column');
  const releasedOn = dateInNewYork(release.releasedAt);
  if (date < releasedOn)
    throw new InputError(`its return is dated ${date}, before its release on ${releasedOn}`);
  return { date, value: own.value };
}
