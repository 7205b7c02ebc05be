import { methodName } from '../../../core/report/names.ts';
import { counted } from '../../../core/report/numbers.ts';
import { printable } from '../../../core/report/printable.ts';
import { type AggregatorVersion, testResultOf } from '../../operations/models/aggregators.ts';
import type { Serving } from '../../operations/models/promotion.ts';
import { tell } from '../output.ts';
import { grid } from './status.ts';

export function readableVersions(versions: AggregatorVersion[]): string {
  if (versions.length === 0) return 'No aggregator is stored yet: see `tribunal train --help`.';
  const rows = versions.map((each) => {
    const [figures, verdict] = testResultOf(each);
    const runs = each.runs.slice(0, 3).join(', ') + (each.runs.length > 3 ? ', ...' : '');
    return [
      `${each.version}${each.promoted ? ' (in service)' : ''}`,
      `${each.target}\n${methodName(each.method).toLowerCase()}`,
      each.models.map(printable).join('\n'),
      `${runs}\n${counted(each.train_rows, 'row')}, through ${each.fitted_through ?? '(not stored)'}`,
      `${figures}\n${counted(each.test_rows, 'row')}: ${verdict}`,
    ];
  });
  return grid(['version', 'target', 'model', 'fitted on', 'test balanced accuracy (95%)'], rows);
}

export function readableService({ aggregator }: Serving): string {
  if (!aggregator) return 'No aggregator is in service: live runs use the confidence vote.';
  return `Version ${aggregator.id} is in service, predicting the ${aggregator.target} return.`;
}

export function tellWarnings(warnings: string[]): void {
  for (const warning of warnings) tell(`Warning: ${printable(warning)}`);
}
