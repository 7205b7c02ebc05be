import { Command, Option } from 'commander';
import { TARGETS, type Target } from '../../core/market/target.ts';
import { printLine } from './output.ts';
import { grouped, withOptions } from './setting.ts';
import { type StoreFlags, storeOptions } from './store-flags.ts';

export interface CompareFlags extends StoreFlags {
  target?: Target;
  json?: boolean;
}

const EXAMPLE = `
Example, in which the second run pays only for the prompts that differ:
  tribunal run filings --prices prices.csv --out results/old
  tribunal run filings --prices prices.csv --out results/new --prompts my-prompts
  tribunal compare results/old results/new`;

export function compareCommand(): Command {
  const command = new Command('compare')
    .summary('test two prompts, models or profiles against each other')
    .description(
      'Fits both set-ups on the rows that they share, and gives the difference in balanced accuracy with a paired interval. It calls no model.',
    )
    .argument('<a>', "a results folder, a judgments file, or a backfill's name; its returns serve both")
    .argument('<b>', 'the same for the other set-up')
    .addHelpText('after', EXAMPLE)
    .action(async (a: string, b: string, flags: CompareFlags) => {
      const { compareNamed } = await import('../operations/results/compare.ts');
      const { renderComparison } = await import('../../core/report/terminal.ts');
      const comparison = await compareNamed(a, b, flags);
      await printLine(flags.json ? JSON.stringify(comparison, null, 2) : renderComparison(comparison));
    });
  return withOptions(command, [
    new Option('--target <name>', "the return to predict (default: A's own)").choices(TARGETS),
    new Option('--json', 'print the comparison as JSON'),
    ...grouped('Record:', storeOptions()),
  ]);
}
