import { InputError } from '../../../core/errors.ts';
import type { Gate } from '../../../core/gate.ts';
import { SharedGate } from '../../../db/queue/gates.ts';
import { addDays } from '../../../workers/clients/edgar/business-days.ts';
import { EdgarClient } from '../../../workers/clients/edgar/client.ts';
import { REQUESTS_PER_SECOND } from '../../../workers/clients/prices/names.ts';
import { lastFinishedSession, openProvider } from '../../../workers/clients/prices/provider.ts';
import type { DoctorSettings } from '../../runtime/settings/services.ts';
import type { Check, Finding, Surroundings } from './check.ts';
import type { FoundRecord } from './stores.ts';

const KNOWN_TICKER = 'SPY';
const DAYS_ASKED = 14;

export function sourceChecks(options: DoctorSettings, record: FoundRecord): Check[] {
  return [
    {
      name: 'edgar',
      setting: 'the network',
      run: (surroundings) => checkEdgar(options, record, surroundings),
    },
    {
      name: 'prices',
      setting: 'the network',
      run: (surroundings) => checkPrices(options, record, surroundings),
    },
  ];
}

/** The workers' own gate, since a request during a block prolongs it. Without tables there are no workers. */
function gateOf({ db }: FoundRecord, name: string, perSecond: number): Gate {
  return db ? new SharedGate(db, name, perSecond) : { turn: async () => {}, pause: async () => {} };
}

async function* checkEdgar(
  { edgarContact: contact, edgarUrl: url, edgarRate, edgarPause }: DoctorSettings,
  record: FoundRecord,
  { lifetime }: Surroundings,
): AsyncGenerator<Finding> {
  if (contact === undefined) {
    const detail =
      'no contact is set, so no filing can be downloaded; give one with --edgar-contact "NAME EMAIL".';
    return yield { status: 'warning', detail };
  }
  const gate = gateOf(record, 'edgar', edgarRate);
  const tickers = await new EdgarClient({ contact, url, gate, pauseMs: edgarPause * 1000 }).tickerList(
    lifetime.signal,
  );
  yield { status: 'ok', detail: `it takes the contact, and lists ${tickers.length} tickers.` };
}

async function* checkPrices(
  { priceProvider, tiingoToken: token, priceUrl: url, priceRate }: DoctorSettings,
  record: FoundRecord,
  { lifetime }: Surroundings,
): AsyncGenerator<Finding> {
  const name = priceProvider ?? (token ? 'tiingo' : 'none');
  if (name === 'none')
    return yield { status: 'skipped', detail: 'name a provider to check with --price-provider.' };
  const gate = gateOf(record, name, priceRate ?? REQUESTS_PER_SECOND[name]);
  const to = lastFinishedSession(Date.now());
  const provider = openProvider({ name, token, url, gate });
  const last = (await provider.bars(KNOWN_TICKER, addDays(to, -DAYS_ASKED), to, lifetime.signal))?.at(-1);
  if (!last) {
    throw new InputError(
      `${name} has no recent prices of ${KNOWN_TICKER}; check --price-url, or use another provider.`,
    );
  }
  yield { status: 'ok', detail: `${name} gives prices of ${KNOWN_TICKER} up to ${last.date}.` };
}
