import { createHash, randomUUID } from 'node:crypto';
import { mkdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { deserialize, serialize } from 'node:v8';
import { hashOfValue } from '../../core/hash.ts';
import { contentHashes } from '../disclosure-files/list-inputs.ts';
import { type ListedFile, listFiles } from '../tables/list-files.ts';
import type { PriceFileSettings } from './price-settings.ts';
import { type ParsedPrices, parsePrices } from './read-prices.ts';
import { Securities } from './securities.ts';

/** Smaller prices are read at once anyway, and a copy of larger ones would take too much memory. */
const KEPT_BYTES = { least: 1e6, most: 2.5e8 };
const SEAL_BYTES = 32;

export interface PriceCache {
  /** Holds the prices that were read last. */
  file: string;
  /** The folder of the code that reads them, so that no other version's reading is used. */
  program: string;
}

/** As `parsePrices`. It goes by content alone, and a cache that is stale, damaged or out of reach only costs time. */
export async function parsePricesOnce(settings: PriceFileSettings, cache: PriceCache): Promise<ParsedPrices> {
  const currentKey = (): Promise<string | null> => keyOf(settings, cache.program).catch(() => null);
  const key = await currentKey();
  if (key === null) return parsePrices(settings);
  const kept = await load(cache.file, key).catch(() => null);
  if (kept) return kept;
  const parsed = await parsePrices(settings);
  // A file may have changed while it was read.
  if (key === (await currentKey())) await store(cache.file, key, parsed).catch(() => {});
  return parsed;
}

/** Of all that decides what is read. Null for prices that are not to be kept. */
async function keyOf(settings: PriceFileSettings, program: string): Promise<string | null> {
  const { prices = [], priceColumn, ticker, dateOrder, decimal, encoding, timeZone } = settings;
  const files: ListedFile[] = [];
  for (const path of prices) files.push(...(await listFiles([path])));
  const bytes = files.reduce((sum, file) => sum + file.bytes, 0);
  if (bytes < KEPT_BYTES.least || bytes > KEPT_BYTES.most) return null;
  const contents = await contentHashes([...files, ...(await listFiles([program]))]);
  const reading = { prices, priceColumn, ticker, dateOrder, decimal, encoding, timeZone };
  return hashOfValue([process.version, reading satisfies Record<ReadingSetting, unknown>, files, contents]);
}

/** A new setting fails to compile until it is part of the key. */
type ReadingSetting = Exclude<keyof PriceFileSettings, 'benchmark'>;

async function load(file: string, key: string): Promise<ParsedPrices | null> {
  const content = await readFile(file);
  const body = content.subarray(SEAL_BYTES);
  if (!sealOf(key, body).equals(content.subarray(0, SEAL_BYTES))) return null;
  const parsed: ParsedPrices = deserialize(body);
  return { ...parsed, securities: Securities.revived(parsed.securities) };
}

async function store(file: string, key: string, parsed: ParsedPrices): Promise<void> {
  const [body, draft] = [serialize(parsed), `${file}.${randomUUID()}`];
  await mkdir(dirname(file), { recursive: true });
  try {
    // Prices are often licensed to one user.
    await writeFile(draft, [sealOf(key, body), body], { mode: 0o600 });
    await rename(draft, file);
  } finally {
    await rm(draft, { force: true });
  }
}

function sealOf(key: string, body: Buffer): Buffer {
  return createHash('sha256').update(key).update(body).digest();
}
