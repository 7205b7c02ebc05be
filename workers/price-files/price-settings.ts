import { z } from 'zod';
import { ABNORMAL_MODELS, parseWindow, WINDOW_LIMITS, type Window } from '../../core/market/event-windows.ts';
import { isTarget, TARGETS, type Target } from '../../core/market/target.ts';
import { argument, listOf, setting, Text } from '../../core/setting.ts';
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

const DAYS = `from -${WINDOW_LIMITS.day} to ${WINDOW_LIMITS.day}`;
const WindowText = z
  .string()
  .refine(parseWindow, `must be a first and a last day ${DAYS}, in that order, as in 0:1,2:20 or -5:-1`)
  .transform((text) => parseWindow(text) as Window);

export const WindowSettings = z.object({
  windows: argument(
    'list',
    'trading days to sum abnormal returns over, as in 0:1,2:20; day 0 is the reaction day',
    listOf(WindowText)
      .max(WINDOW_LIMITS.count, `must name at most ${WINDOW_LIMITS.count} windows`)
      .optional(),
  ),
  abnormal: argument(
    'model',
    "what a day's return is measured against (default: benchmark)",
    z.enum(ABNORMAL_MODELS).optional(),
  ),
  factors: argument('files...', "Ken French's daily factors, for --abnormal factors", Texts, {
    unsplit: true,
  }),
});
export type WindowSettings = z.infer<typeof WindowSettings>;

export const TARGET_HELP = `the return to predict: ${TARGETS.join(', ')}, or a window such as car_2_20`;
export const TargetName = z
  .string()
  .refine(
    isTarget,
    `must be ${TARGETS.join(', ')}, or a window of days ${DAYS}, such as car_2_20`,
  ) as z.ZodType<Target, Target>;

/** `ticker` is for a file that names none, in a column or in its own name. */
export type PriceFileSettings = PriceSettings & TableSettings & { ticker?: string | undefined };
