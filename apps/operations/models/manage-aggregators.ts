import {
  promoteAggregator,
  rollBackPromotion,
  type StoredAggregator,
} from '../../../db/results/aggregators.ts';
import { printLine } from '../../cli/output.ts';
import type { StoreFlags } from '../../cli/store-flags.ts';
import { withRecord } from '../../runtime/record.ts';
import { grid } from '../runs/status-readable.ts';
import { aggregatorVersions } from './aggregators.ts';

export async function promote(version: number, flags: StoreFlags): Promise<void> {
  await printLine(inService(await withRecord(flags, (db) => promoteAggregator(db, version))));
}

export async function rollBack(flags: StoreFlags): Promise<void> {
  await printLine(inService(await withRecord(flags, rollBackPromotion)));
}

function inService(aggregator: StoredAggregator | undefined): string {
  if (!aggregator) return 'No aggregator is in service: live runs use the confidence vote.';
  const caution =
    aggregator.target === 'tradable' ? '' : ' That return holds an overnight move, which nobody can act on.';
  return `Version ${aggregator.id} is in service, predicting the ${aggregator.target} return.${caution}`;
}

export async function listVersions(flags: StoreFlags & { json?: boolean }): Promise<void> {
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
