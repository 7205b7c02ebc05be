import type { AggregatorVersion } from '../../operations/models/aggregators.ts';
import { grid } from './status.ts';

export function readableVersions(versions: AggregatorVersion[]): string {
  if (versions.length === 0) return 'No aggregator is stored yet: see `tribunal train --help`.';
  const rows = versions.map((each) => [
    `${each.version}${each.promoted ? ' (in service)' : ''}`,
    each.target,
    each.runs.slice(0, 3).join(', ') + (each.runs.length > 3 ? ', ...' : ''),
    each.returns_through ?? '',
    `${each.test_balanced_accuracy?.toFixed(3) ?? 'none'} on ${each.test_rows} rows`,
  ]);
  return grid(['version', 'target', 'fitted on', 'returns through', 'test balanced accuracy'], rows);
}
