import type { Queries } from '../../db/database.ts';
import { SharedGate } from '../../db/queue/gates.ts';
import { EdgarClient } from '../../workers/clients/edgar/client.ts';
import { type ProviderName, REQUESTS_PER_SECOND } from '../../workers/clients/prices/names.ts';
import { openProvider, type PriceProvider } from '../../workers/clients/prices/provider.ts';
import type { SourceSettings } from '../runtime/settings/sources.ts';

export type SourceOptions = SourceSettings;

/** Throws, before any request, when there is no contact address. */
export function openEdgar(db: Queries, settings: SourceSettings): EdgarClient {
  return new EdgarClient({
    contact: settings.edgarContact,
    url: settings.edgarUrl,
    pauseMs: settings.edgarPause * 1000,
    gate: new SharedGate(db, 'edgar', settings.edgarRate),
  });
}

export function openPriceProvider(db: Queries, name: ProviderName, settings: SourceSettings): PriceProvider {
  const gate = new SharedGate(db, name, settings.priceRate ?? REQUESTS_PER_SECOND[name]);
  return openProvider({ name, gate, token: settings.tiingoToken, url: settings.priceUrl });
}
