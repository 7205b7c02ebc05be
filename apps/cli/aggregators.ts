import { Command } from 'commander';
import type { StoredAggregator } from '../../db/aggregators.ts';
import { printLine } from './output.ts';
import { positiveInteger, withOptions } from './setting.ts';
import { type StoreFlags, storeOptions } from './store-flags.ts';

export function aggregatorCommands(): Command[] {
  const list = new Command('aggregators')
    .description('list the stored aggregators, and which is in service')
    .option('--json', 'print JSON')
    .action(listVersions);
  const promote = new Command('promote')
    .description('put an aggregator in service, with its set-up, for live runs from now on')
    .argument('<version>', 'as `tribunal aggregators` shows it', positiveInteger)
    .action(async (version: number, flags: StoreFlags) => {
      const { withRecord } = await import('../runtime/record.ts');
      const { promoteAggregator } = await import('../../db/aggregators.ts');
      await printLine(inService(await withRecord(flags, (db) => promoteAggregator(db, version))));
    });
  const rollback = new Command('rollback')
    .description('go back to the aggregator that was in service before')
    .action(async (flags: StoreFlags) => {
      const { withRecord } = await import('../runtime/record.ts');
      const { rollBackPromotion } = await import('../../db/aggregators.ts');
      await printLine(inService(await withRecord(flags, rollBackPromotion)));
    });
  return [list, promote, rollback].map((command) => withOptions(command, storeOptions()));
}

function inService(aggregator: StoredAggregator | undefined): string {
  if (!aggregator) return 'No aggregator is in service: live runs use the confidence vote.';
  const caution =
    aggregator.target === 'tradable' ? '' : ' That return holds an overnight move, which nobody can act on.';
  return `Version ${aggregator.id} is in service, predicting the ${aggregator.target} return.${caution}`;
}

async function listVersions(flags: StoreFlags & { json?: boolean }): Promise<void> {
  const { withRecord } = await import('../runtime/record.ts');
  const { aggregatorVersions } = await import('../operations/aggregators.ts');
  const { grid } = await import('../operations/status-readable.ts');
  const versions = await withRecord(flags, aggregatorVersions);
  if (flags.json) return printLine(JSON.stringify(versions));
  if (versions.length === 0) return printLine('No aggregator is stored yet: see `tribunal train --help`.');
  const rows = versions.map((each) => [
    `${each.version}${each.promoted ? ' (in service)' : ''}`,
    each.target,
    each.runs.slice(0, 3).join(', ') + (each.runs.length > 3 ? ', ...' : ''),
    each.returns_through ?? '',
    `${each.test_balanced_accuracy?.toFixed(3) ?? 'none'} on ${each.test_rows} rows`,
  ]);
  await printLine(
    grid(['version', 'target', 'fitted on', 'returns through', 'test balanced accuracy'], rows),
  );
}
