import { Option } from 'commander';
import { TARGETS, type Target } from '../../core/market/target.ts';
import { type EvaluationFlags, evaluationOptions } from './evaluation-flags.ts';
import { isoDate } from './flag-values.ts';
import { type PriceFlags, priceOptions } from './input-flags.ts';
import { grouped } from './setting.ts';
import { type StoreFlags, storeOptions } from './store-flags.ts';

/** Which stored rows a command studies, and against which returns. */
export interface SelectionFlags extends PriceFlags, EvaluationFlags, StoreFlags {
  from?: string;
  to?: string;
  live?: boolean;
  target?: Target;
}

export function selectionOptions(defaultTarget: string): Option[] {
  return [
    new Option('--from <date>', 'the first release date').argParser(isoDate),
    new Option('--to <date>', 'the last release date').argParser(isoDate),
    new Option('--live', 'add the live runs of the same set-up'),
    new Option('--target <name>', `the return to predict (default: ${defaultTarget})`).choices(TARGETS),
    ...priceOptions(),
    ...evaluationOptions(),
    ...grouped('Record:', storeOptions()),
  ];
}
