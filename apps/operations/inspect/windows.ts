import type { Disclosure } from '../../../core/disclosure/disclosure.ts';
import { InputError } from '../../../core/errors.ts';
import { type Event, windowCells, windowMeasurer } from '../../../core/market/abnormal-returns.ts';
import { dayNumber } from '../../../core/market/calendar.ts';
import { NO_DAYS } from '../../../core/market/daily-series.ts';
import { choiceWith, planOf } from '../../../core/market/event-windows.ts';
import { returnDates } from '../../../core/market/returns.ts';
import type { UnlabelledReason } from '../../../core/market/target.ts';
import { tickerKey } from '../../../core/market/ticker.ts';
import { WindowTally, windowsStatement } from '../../../core/report/window-statements.ts';
import type { PriceFileSettings, WindowSettings } from '../../../workers/price-files/price-settings.ts';
import { readWindowChoice } from '../../../workers/price-files/read-factors.ts';
import type { PriceBook } from '../../../workers/price-files/read-prices.ts';

interface WindowReader {
  cellsOf(disclosure: Disclosure): Record<string, number | null>;
  /** How many of the disclosures so far lack each window, and why. */
  lines(): string[];
}

/** Measures windows straight from price files. Undefined if none is asked for. */
export async function windowReader(
  options: PriceFileSettings & WindowSettings,
  book: PriceBook,
): Promise<WindowReader | undefined> {
  const plan = planOf(choiceWith({}, await readWindowChoice(options)));
  if (!plan && (options.abnormal || options.factors))
    throw new InputError(
      '--abnormal and --factors apply to windows; add --windows, as in --windows 0:1,2:20.',
    );
  if (!plan) return undefined;
  if (!options.prices) throw new InputError('--windows needs daily prices; add --prices.');

  const benchmark = book.benchmark === null ? NO_DAYS : book.dailyOf(tickerKey(book.benchmark));
  const eventOf = (disclosure: Disclosure): Event | UnlabelledReason => {
    const date = returnDates(disclosure).reaction;
    const security = book.securityOn(disclosure, date);
    if (date !== null && security !== null)
      return { day: dayNumber(date), own: book.dailyOf(security), benchmark };
    return book.outcomesOf({ ...disclosure, ownReturn: null }).reaction.reason ?? 'no_prices';
  };
  const [measure, tally] = [windowMeasurer(plan), new WindowTally(plan)];
  return {
    cellsOf(disclosure) {
      const windows = measure(eventOf(disclosure));
      tally.add(windows);
      return windowCells(windows);
    },
    lines() {
      const { text, details } = windowsStatement(tally.facts);
      return [text, ...details.map((detail) => `  ${detail}`)];
    },
  };
}
