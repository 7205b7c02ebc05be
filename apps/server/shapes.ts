import { z } from 'zod';
import { TARGETS } from '../../core/market/target.ts';
import { PeriodSettings } from '../runtime/settings/runs.ts';
import { FilingSettings } from '../runtime/settings/sources.ts';

// What several routes take.

export const Target = z.enum(TARGETS);
export const Day = PeriodSettings.shape.from.unwrap();
export const Item = FilingSettings.shape.items.unwrap().element;
export const Ticker = z.string().regex(/^[A-Za-z0-9][A-Za-z0-9./-]{0,15}$/, 'must be a ticker, such as AAPL');
