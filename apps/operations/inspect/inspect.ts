import { cleanSource } from '../../../core/disclosure/clean.ts';
import type { CountTokens, Disclosure, Flag, TickerSource } from '../../../core/disclosure/disclosure.ts';
import { InputError, messageOf } from '../../../core/errors.ts';
import { type Outcome, type Outcomes, TARGETS, type Target } from '../../../core/market/target.ts';
import { formatNewYork } from '../../../core/market/time.ts';
import { printable } from '../../../core/report/printable.ts';
import type { InputFlags } from '../../../workers/ingest/input-flags.ts';
import { listInputs } from '../../../workers/ingest/list-inputs.ts';
import { readDisclosures } from '../../../workers/ingest/read-disclosures.ts';
import type { PriceFlags } from '../../../workers/prices/price-flags.ts';
import { type PriceBook, readPrices } from '../../../workers/prices/read-prices.ts';
import { preprocess, type Unread } from '../../../workers/stages/preprocess/preprocess.ts';
import { Tally } from './tally.ts';

export interface InspectFlags extends InputFlags, PriceFlags {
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
  returns?: Record<Target, InspectedReturn> | undefined;
  /** Cleaned, before any budget. */
  text: string;
  cut?: { text: string; tokens_before: number; tokens_after: number; removed: string[] } | undefined;
}

/** Yields each disclosure as the pipeline would see it. Problems and the closing count go to `say`. */
export async function* inspect(
  inputs: string[],
  flags: InspectFlags,
  say: (line: string) => void,
  budget?: Budget,
): AsyncGenerator<Inspection> {
  const files = await listInputs(inputs, flags.prices);
  const book = await readPrices(flags);
  const tell = (line: string): void => say(printable(line));
  for (const { origin, problem } of book.problems) tell(`${origin}: ${problem}`);

  const tally = new Tally();
  for await (const found of readDisclosures(files, flags)) {
    try {
      if ('problem' in found) throw new InputError(found.problem);
      if (flags.id && !flags.id.includes(found.disclosure.id)) continue;
      const inspection = inspectionOf(found.origin, found.disclosure, book, flags);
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
  if (tally.read === 0 && flags.id) {
    throw new InputError(
      `No disclosure has the id ${flags.id.join(' or ')}; leave out --id to list them all.`,
    );
  }
  if (tally.read === 0) throw new InputError('No disclosure could be read; the lines above say why.');
  for (const line of [...tally.lines(), ...book.notices]) tell(line);
}

function inspectionOf(
  origin: string,
  disclosure: Disclosure,
  book: PriceBook,
  flags: InspectFlags,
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
    returns: flags.prices || ownReturn ? returnsOf(book.outcomesOf(disclosure)) : undefined,
    text: clean.text,
  };
}

function returnsOf(outcomes: Outcomes): Record<Target, InspectedReturn> {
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
  const { text, input, cut } = await preprocess({ source, releasedAt, setup }, countTokens);
  return {
    text: input,
    tokens_before: cut.tokensBefore,
    tokens_after: cut.tokensAfter,
    removed: cut.removed.map(([start, end]) => text.slice(start, end)),
  };
}
