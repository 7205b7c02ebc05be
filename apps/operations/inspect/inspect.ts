import { type CallParts, partsOf } from '../../../core/disclosure/calls/parts.ts';
import { cleanSource } from '../../../core/disclosure/clean.ts';
import type { CountTokens, Disclosure, Flag, TickerSource } from '../../../core/disclosure/disclosure.ts';
import { FLAGS } from '../../../core/disclosure/disclosure.ts';
import { InputError, messageOf } from '../../../core/errors.ts';
import { hashOf } from '../../../core/hash.ts';
import { EARNINGS_CALL } from '../../../core/market/returns.ts';
import {
  type DayTarget,
  type Outcome,
  type Outcomes,
  TARGETS,
  UNLABELLED_REASONS,
} from '../../../core/market/target.ts';
import { formatNewYork } from '../../../core/market/time.ts';
import { count, counted } from '../../../core/report/numbers.ts';
import { printable } from '../../../core/report/printable.ts';
import type { InputSettings } from '../../../workers/disclosure-files/input-settings.ts';
import { listInputs } from '../../../workers/disclosure-files/list-inputs.ts';
import { readDisclosures } from '../../../workers/disclosure-files/read-disclosures.ts';
import type { PriceSettings, WindowSettings } from '../../../workers/price-files/price-settings.ts';
import {
  type PriceBook,
  readPrices,
  unusedBenchmarkNotice,
} from '../../../workers/price-files/read-prices.ts';
import { readingOf, type Unread } from '../../../workers/stages/preprocess/preprocess.ts';
import { windowReader } from './windows.ts';

const REMEMBERED_IDS = 400_000;
const NAMED_TICKERS = 5;

export interface InspectOptions extends InputSettings, PriceSettings, WindowSettings {
  /** Only the disclosures that have these ids. */
  id?: string[];
}

/** How a run would cut a text. */
export interface Budget {
  setup: Unread['setup'];
  countTokens: CountTokens;
}

export interface InspectedReturn extends Omit<Outcome, 'value'> {
  return: number | null;
}

/** A line of `inspect --json`. */
export interface Inspection {
  id: string;
  ticker: string | null;
  ticker_source: TickerSource | null;
  ticker_then?: string | undefined;
  cik: number | null;
  permno: number | null;
  released_at: string;
  form: string | null;
  items: string[];
  flags: Flag[];
  origin: string;
  returns?: Record<DayTarget, InspectedReturn> | undefined;
  /** By their columns in judgments.csv, with the controls. */
  windows?: Record<string, number | null> | undefined;
  /** Cleaned, before any budget. */
  text: string;
  /** Only for a call, and null where its parts cannot be told. */
  parts?: CallParts | null | undefined;
  cut?: { text: string; tokens_before: number; tokens_after: number; removed: string[] } | undefined;
}

/** Yields each disclosure as the pipeline would see it. Problems and the closing count go to `say`. */
export async function* inspect(
  inputs: string[],
  options: InspectOptions,
  say: (line: string) => void,
  budget?: Budget,
): AsyncGenerator<Inspection> {
  const files = await listInputs(inputs, [...(options.prices ?? []), ...(options.factors ?? [])]);
  const book = await readPrices(options);
  const windows = await windowReader(options, book);
  const tell = (line: string): void => say(printable(line));
  for (const { origin, problem } of book.problems) tell(`${origin}: ${problem}`);
  if (options.benchmark && !options.prices) tell(unusedBenchmarkNotice(options.benchmark));

  const tally = new Tally();
  for await (const found of readDisclosures(files, options)) {
    try {
      if ('problem' in found) throw new InputError(found.problem);
      if (options.id && !options.id.includes(found.disclosure.id)) continue;
      const inspection = inspectionOf(found.origin, found.disclosure, book, options);
      inspection.windows = windows?.cellsOf(found.disclosure);
      if (budget) inspection.cut = await cutOf(found.disclosure, budget);
      const remark = tally.add(inspection);
      if (remark) tell(`${found.origin}: ${remark}`);
      yield inspection;
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      tally.unreadable++;
      tell(`${found.origin}: ${messageOf(error)}`);
    }
  }
  if (tally.read === 0 && options.id) {
    throw new InputError(
      `No disclosure has the id ${options.id.join(' or ')}; leave out --id to list them all.`,
    );
  }
  if (tally.read === 0) throw new InputError('No disclosure could be read; the lines above say why.');
  for (const line of [...tally.lines(), ...(windows?.lines() ?? []), ...book.notices]) tell(line);
}

function inspectionOf(
  origin: string,
  disclosure: Disclosure,
  book: PriceBook,
  options: InspectOptions,
): Inspection {
  const { id, ticker, tickerSource, tickerThen, cik, permno, releasedAt, form, items, ownReturn } =
    disclosure;
  const clean = cleanSource(disclosure.source);
  return {
    id,
    ticker,
    ticker_source: tickerSource,
    ticker_then: tickerThen ?? undefined,
    cik,
    permno,
    released_at: formatNewYork(releasedAt),
    form,
    items,
    flags: [...new Set([...disclosure.flags, ...clean.flags])],
    origin,
    returns: options.prices || ownReturn ? returnsOf(book.outcomesOf(disclosure)) : undefined,
    text: clean.text,
    parts: partsOf(clean.text) ?? (form === EARNINGS_CALL ? null : undefined),
  };
}

function returnsOf(outcomes: Outcomes): Record<DayTarget, InspectedReturn> {
  const entries = TARGETS.map((target) => {
    const { date, value, benchmark, reason } = outcomes[target];
    return [target, { date, return: value, benchmark, reason }];
  });
  return Object.fromEntries(entries);
}

async function cutOf(
  { source, releasedAt }: Disclosure,
  { setup, countTokens }: Budget,
): Promise<Inspection['cut']> {
  const { text, input, cut } = await readingOf({ source, releasedAt, setup }, countTokens);
  return {
    text: input,
    tokens_before: cut.tokensBefore,
    tokens_after: cut.tokensAfter,
    removed: cut.removed.map(([start, end]) => text.slice(start, end)),
  };
}

/** The closing count of `inspect`. Its memory has a limit, whatever the input. */
class Tally {
  read = 0;
  unreadable = 0;
  private readonly counts = new Map<string, number>();
  private readonly unpriced = new Set<string>();
  /** From the hash of an id to the hash of its disclosure. */
  private readonly seen = new Map<number, number>();

  /** Gives what there is to say about this disclosure at once, if anything. */
  add(inspection: Inspection): string | null {
    const { id, ticker, permno, flags, text } = inspection;
    this.read++;
    for (const flag of flags) this.count(FLAGS[flag]);
    if (ticker === null && permno === null) this.count('have no ticker');
    this.countUnknownReturns(inspection);
    if (text === '') this.count('have no words once cleaned');
    const earlier = this.compareWithEarlier(inspection);
    if (earlier === 'same') this.count('repeat an earlier row');
    if (earlier !== 'other') return text === '' ? 'it has no words once cleaned' : null;
    this.count('have the id of an earlier row, with another text, time or ticker');
    return `the id ${id} was used before, with another text, time or ticker`;
  }

  lines(): string[] {
    const unread =
      this.unreadable > 0 ? `; ${count(this.unreadable)} more could not be read (see above)` : '';
    const unpriced = [...this.unpriced].slice(0, NAMED_TICKERS).join(', ');
    return [
      `Read ${counted(this.read, 'disclosure')}${unread}.`,
      ...[...this.counts].map(([what, rows]) => `  Rows that ${what}: ${count(rows)}`),
      unpriced &&
        `The prices hold no ${unpriced}${this.unpriced.size > NAMED_TICKERS ? ', among others' : ''}.`,
      this.read > REMEMBERED_IDS && `Repeats were sought only of the first ${count(REMEMBERED_IDS)} rows.`,
    ].filter((line): line is string => !!line);
  }

  private countUnknownReturns({ ticker, permno, returns }: Inspection): void {
    for (const reason of new Set(TARGETS.map((target) => returns?.[target].reason))) {
      if (!reason || reason === 'no_ticker') continue;
      const targets = TARGETS.filter((target) => returns?.[target].reason === reason);
      const kind = targets.length === TARGETS.length ? '' : `${targets.join(' or ')} `;
      this.count(`have no ${kind}return (${UNLABELLED_REASONS[reason]})`);
      if (reason === 'no_prices' && this.unpriced.size <= NAMED_TICKERS) {
        this.unpriced.add(ticker ?? `PERMNO ${permno}`);
      }
    }
  }

  private compareWithEarlier({ id, ticker, released_at, text }: Inspection): 'none' | 'same' | 'other' {
    const [key, content] = [shortHash(id), shortHash(`${ticker} ${released_at} ${text}`)];
    if (this.seen.has(key)) return this.seen.get(key) === content ? 'same' : 'other';
    if (this.read <= REMEMBERED_IDS) this.seen.set(key, content);
    return 'none';
  }

  private count(what: string): void {
    this.counts.set(what, (this.counts.get(what) ?? 0) + 1);
  }
}

/** A number takes far less memory than the hash's text. */
function shortHash(text: string): number {
  return Number.parseInt(hashOf(text).slice(0, 13), 16);
}
