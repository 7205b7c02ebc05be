import type { Queries } from '../../db/database.ts';
import { SharedGate } from '../../db/queue/gates.ts';
import { EdgarClient } from '../../workers/clients/edgar/client.ts';
import { type ProviderName, REQUESTS_PER_SECOND } from '../../workers/clients/prices/names.ts';
import { openProvider, type PriceProvider } from '../../workers/clients/prices/provider.ts';
import type { SourceFlags } from '../cli/source-flags.ts';

export type SourceOptions = SourceFlags;

/** Throws, before any request, when there is no contact address. */
export function openEdgar(db: Queries, flags: SourceFlags): EdgarClient {
  return new EdgarClient({
    contact: flags.edgarContact,
    url: flags.edgarUrl,
    pauseMs: flags.edgarPause * 1000,
    gate: new SharedGate(db, 'edgar', flags.edgarRate),
  });
}

export function openPriceProvider(db: Queries, name: ProviderName, flags: SourceFlags): PriceProvider {
  const gate = new SharedGate(db, name, flags.priceRate ?? REQUESTS_PER_SECOND[name]);
  return openProvider({ name, gate, token: flags.tiingoToken, url: flags.priceUrl });
}
