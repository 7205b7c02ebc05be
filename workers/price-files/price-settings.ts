import { z } from 'zod';
import { argument, setting, Text } from '../../core/setting.ts';
import type { TableSettings } from '../tables/table-settings.ts';

export const DEFAULT_BENCHMARK = 'SPY';

const Texts = z.array(z.string()).optional();

export const PriceSettings = z.object({
  prices: argument('files...', 'daily prices: files or folders, long or one file to a ticker', Texts, {
    unsplit: true,
  }),
  benchmark: setting(
    'ticker',
    `ticker among the prices to measure abnormal returns against (default: ${DEFAULT_BENCHMARK})`,
    Text,
  ),
  priceColumn: argument(
    'name=header',
    'what your price files call a column, as in close=Last; repeat for each',
    Texts,
    { unsplit: true },
  ),
});
export type PriceSettings = z.infer<typeof PriceSettings>;

/** `ticker` is for a file that names none, in a column or in its own name. */
export type PriceFileSettings = PriceSettings & TableSettings & { ticker?: string | undefined };
