import { InputError } from '../../../core/errors.ts';
import { addDays } from '../../../workers/clients/edgar/business-days.ts';
import { lastFinishedSession } from '../../../workers/clients/prices/provider.ts';
import { openEdgar, openPriceProvider } from '../../worker/sources.ts';
import type { Findings, Surroundings } from './check.ts';

const KNOWN_TICKER = 'SPY';
const DAYS_ASKED = 14;

/** It shares the workers' rate limit, since a request during a block prolongs it. */
export async function* checkEdgar({ options, record, lifetime }: Surroundings): Findings {
  if (options.edgarContact === undefined) {
    const detail =
      'no contact is set, so no filing can be downloaded; give one with --edgar-contact "NAME EMAIL".';
    return yield { status: 'warning', detail };
  }
  const tickers = await openEdgar(record.db, options).tickerList(lifetime.signal);
  yield { status: 'ok', detail: `it takes the contact, and lists ${tickers.length} tickers.` };
}

export async function* checkPrices({ options, record, lifetime }: Surroundings): Findings {
  const name = options.priceProvider ?? (options.tiingoToken ? 'tiingo' : 'none');
  if (name === 'none')
    return yield { status: 'skipped', detail: 'name a provider to check with --price-provider.' };
  const to = lastFinishedSession(Date.now());
  const provider = openPriceProvider(record.db, name, options);
  const last = (await provider.bars(KNOWN_TICKER, addDays(to, -DAYS_ASKED), to, lifetime.signal))?.at(-1);
  if (!last) {
    throw new InputError(
      `${name} has no recent prices of ${KNOWN_TICKER}; check --price-url, or use another provider.`,
    );
  }
  yield { status: 'ok', detail: `${name} gives prices of ${KNOWN_TICKER} up to ${last.date}.` };
}
