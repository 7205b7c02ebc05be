import { Command, Option } from 'commander';
import { InputError } from '../../core/errors.ts';
import { printLine, tell } from './output.ts';
import { type SelectionFlags, selectionOptions } from './selection-flags.ts';
import { withOptions } from './setting.ts';

export function trainCommand(): Command {
  const command = new Command('train')
    .summary('fit and store an aggregator for live scoring')
    .description(
      'Fits an aggregator to the stored answers of backfills of one set-up, and stores it under a version number.',
    )
    .argument('[name...]', 'backfills or runs (default: the latest)')
    .action(train);
  return withOptions(command, [
    new Option('--promote', 'put it in service at once'),
    new Option('--json', 'print its version and evaluation as JSON'),
    ...selectionOptions('tradable, the only one that can be acted on'),
  ]);
}

async function train(
  names: string[],
  flags: SelectionFlags & { promote?: boolean; json?: boolean },
): Promise<void> {
  const { withRecord } = await import('../runtime/record.ts');
  const { studySelection } = await import('../operations/select-runs.ts');
  const { storeFit } = await import('../operations/train.ts');
  const { promoteAggregator } = await import('../../db/aggregators.ts');
  const { renderTables } = await import('../../core/report/terminal.ts');
  const { renderSummary } = await import('../../core/report/summary.ts');
  await withRecord(flags, async (db) => {
    const results = await studySelection(db, names, flags, 'tradable');
    const { runs, facts, rows, study } = results;
    tell(renderSummary(facts, rows));
    const version = await storeFit(db, runs, results);
    if (version === null)
      throw new InputError(`no aggregator was trained. ${study.evaluation.reasons.no_aggregator}`);
    if (flags.promote && facts.incomplete) {
      throw new InputError(
        `version ${version} was stored but not promoted, as its rows are incomplete: ${facts.incomplete} To use it anyway: tribunal promote ${version}`,
      );
    }
    if (flags.promote) await promoteAggregator(db, version);
    const { target } = facts;
    const next = flags.promote
      ? 'It is now in service.'
      : `Put it in service with \`tribunal promote ${version}\`.`;
    await printLine(
      flags.json
        ? JSON.stringify({ version, target, promoted: flags.promote === true, ...study.evaluation })
        : `${renderTables(study.evaluation, facts)}\n\nStored as version ${version}, for the ${target} return. ${next}`,
    );
  });
}
