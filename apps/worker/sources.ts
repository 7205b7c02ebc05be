import type { Queries } from '../../db/database.ts';
import { type Gate, SharedGate } from '../../db/queue/gates.ts';
import { EdgarClient } from '../../workers/clients/edgar/client.ts';
import type { ProviderName } from '../../workers/clients/prices/names.ts';
import { openProvider, type PriceProvider } from '../../workers/clients/prices/provider.ts';
import type { SourceSettings } from '../runtime/settings/sources.ts';

/** Yahoo states no limit. Tiingo counts by the hour and by plan, so going over it pauses the work. */
const PRICE_REQUESTS_PER_SECOND = 2;

/** Without a record there are no workers to share a rate with. */
function gateOf(db: Queries | undefined, name: string, perSecond: number): Gate {
  return db ? new SharedGate(db, name, perSecond) : { turn: async () => {}, pause: async () => {} };
}

/** Throws, before any request, when there is no contact address. */
export function openEdgar(db: Queries | undefined, settings: SourceSettings): EdgarClient {
  const { edgarContact: contact, edgarUrl: url, edgarPause, edgarRate } = settings;
  return new EdgarClient({ contact, url, pauseMs: edgarPause * 1000, gate: gateOf(db, 'edgar', edgarRate) });
}

export function openPriceProvider(
  db: Queries | undefined,
  name: ProviderName,
  settings: SourceSettings,
): PriceProvider {
  const gate = gateOf(db, name, settings.priceRate ?? PRICE_REQUESTS_PER_SECOND);
  return openProvider({ name, gate, token: settings.tiingoToken, url: settings.priceUrl });
}
