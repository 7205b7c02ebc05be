import type { Database } from '../../../db/database.ts';
import { loadReturns } from '../../../db/runs/members.ts';
import type { Run } from '../../../db/runs/runs.ts';
import { loadTexts } from '../../../db/runs/texts.ts';
import type { PriceFileSettings } from '../../../workers/price-files/price-settings.ts';
import { fillReturns } from '../results/file-returns.ts';
import { loadAsked } from './edgar-rows.ts';
import { readPostedPrices } from './posted-prices.ts';
import type { NamedFile } from './posted-rows.ts';

interface KeptPrices {
  files: [name: string, base64: string][];
  settings: PriceFileSettings;
}

/**
 * A filing's release time is known only once it is downloaded, perhaps after a restart. So prices that were uploaded
 * for EDGAR's filings wait in the record, as this text.
 */
export function pricesToKeep(uploads: NamedFile[], options: PriceFileSettings): string {
  const { benchmark, priceColumn, dateOrder, decimal, encoding, timeZone, ticker } = options;
  return JSON.stringify({
    files: uploads.map(([name, content]) => [name, Buffer.from(content).toString('base64')]),
    settings: { benchmark, priceColumn, dateOrder, decimal, encoding, timeZone, ticker },
  } satisfies KeptPrices);
}

/** A row that has met the prices has outcomes, if only their reasons, so the files are read again only for new rows. */
export async function fillFromKeptPrices(db: Database, runs: Run[]): Promise<void> {
  for (const run of runs) {
    const hash = (await loadAsked(db, run))?.keptPrices;
    if (!hash || (await loadReturns(db, run.id)).every(({ outcomes }) => outcomes)) continue;
    const { files, settings }: KeptPrices = JSON.parse((await loadTexts(db, [hash])).get(hash) as string);
    const uploads = files.map(([name, base64]): NamedFile => [name, Buffer.from(base64, 'base64')]);
    await fillReturns(db, [run], await readPostedPrices(uploads, settings));
  }
}
