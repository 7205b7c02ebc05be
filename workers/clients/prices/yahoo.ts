import { z } from 'zod';
import type { Bar } from '../../../core/market/daily-returns.ts';
import { dateInNewYork, endOfDay, instantAt, NEW_YORK } from '../../../core/market/time.ts';
import { baseAddress, jsonOf, OutsideService } from '../outside-service.ts';
import { type FetchBars, Price, type ProviderAccess } from './price.ts';

const PAUSE_MS = 300_000;

// A period without trades has no timestamps, and an empty object for its quotes.
const Prices = z.array(Price).default([]);
const Result = z
  .object({
    meta: z.object({ dataGranularity: z.string().nullish() }),
    timestamp: z.array(z.number()).default([]),
    indicators: z.object({
      quote: z.tuple([z.object({ open: Prices, close: Prices })]),
      adjclose: z.tuple([z.object({ adjclose: Prices })]).optional(),
    }),
  })
  .refine(({ timestamp, indicators }) => indicators.quote[0].close.length === timestamp.length)
  .refine(({ timestamp, meta }) => timestamp.length === 0 || meta.dataGranularity === '1d');
const Chart = z.object({ chart: z.object({ result: z.tuple([Result]) }) });
const Refusal = z.object({
  chart: z.object({ error: z.object({ code: z.string(), description: z.string() }) }),
});

/** The route behind the charts on Yahoo's site. It is not an official API. */
export function yahooBars({ url, gate }: ProviderAccess): FetchBars {
  const base = `${baseAddress(url ?? 'https://query2.finance.yahoo.com', 'Yahoo')}/v8/finance/chart`;
  const service = new OutsideService({
    name: 'Yahoo',
    gate,
    // It answers 429 to the default name of an HTTP library.
    headers: { 'user-agent': 'Mozilla/5.0 (compatible; Tribunal)' },
    probeUrl: `${base}/SPY?range=1d&interval=1d`,
  });

  return async (symbol, from, to, signal) => {
    const [start, end] = [instantAt(from, '00:00:00', NEW_YORK) / 1000, endOfDay(to) / 1000];
    const query = `period1=${start}&period2=${end}&interval=1d&includeAdjustedClose=true`;
    const reply = await service.get(`${base}/${symbol}?${query}`, signal);
    if ([401, 403, 429].includes(reply.status)) {
      const cause = `Yahoo refuses our requests (${service.describe(reply)}); wait, or use Tiingo or a price file.`;
      throw await service.paused(reply.retryAfterMs ?? PAUSE_MS, cause);
    }
    const chart = jsonOf(reply.body, Chart)?.chart.result[0];
    if (chart) return barsOf(chart);
    const error = jsonOf(reply.body, Refusal)?.chart.error;
    if (error?.description.startsWith("Data doesn't exist for")) return [];
    if (error?.code === 'Not Found') return null;
    throw service.unexpected(reply, 'daily prices');
  };
}

function barsOf({ timestamp, indicators: { quote, adjclose } }: z.infer<typeof Result>): Bar[] {
  return timestamp.map((seconds, at) => ({
    date: dateInNewYork(seconds * 1000),
    open: quote[0].open[at] ?? null,
    close: quote[0].close[at] ?? null,
    adjustedClose: adjclose?.[0].adjclose[at] ?? null,
  }));
}
