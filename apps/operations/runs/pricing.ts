import type { Pricing } from '../../../core/run.ts';
import type { ProviderName } from '../../../workers/clients/prices/names.ts';
import { DEFAULT_BENCHMARK } from '../../../workers/prices/price-flags.ts';
import type { PriceBook } from '../../../workers/prices/read-prices.ts';
import type { PriceFlags } from '../../cli/input-flags.ts';
import type { RunFlags } from '../../cli/run.ts';
import type { ProviderFlags } from '../../cli/source-flags.ts';
import type { Session } from '../../runtime/connections.ts';

const TOLD_PROBLEMS = 20;
export const YAHOO_TERMS =
  'Prices come from Yahoo Finance, which has no official API, forgets delisted firms, and whose terms bar commercial use; for a desk, use --price-provider tiingo or --prices.';

/** Price files beat a provider. */
export function pricingOf(
  flags: PriceFlags & ProviderFlags,
  fallback: ProviderName | 'none',
): Pricing | null {
  const provider = flags.priceProvider ?? fallback;
  return flags.prices || provider === 'none'
    ? null
    : { provider, benchmark: flags.benchmark ?? DEFAULT_BENCHMARK };
}

/** Tells what is wrong with the prices, or with the provider's settings, before the long work starts. */
export async function checkPricing(
  { pipeline, progress }: Session,
  pricing: Pricing | null,
  prices: PriceBook | undefined,
  flags: RunFlags,
): Promise<void> {
  for (const { origin, problem } of prices?.problems.slice(0, TOLD_PROBLEMS) ?? [])
    progress.say(`${origin}: ${problem}`);
  if (pricing?.provider === 'yahoo') progress.say(YAHOO_TERMS);
  if (!pricing || !flags.workers) return;
  const { openPriceProvider } = await import('../../worker/sources.ts');
  openPriceProvider(pipeline.db, pricing.provider as ProviderName, flags);
}
