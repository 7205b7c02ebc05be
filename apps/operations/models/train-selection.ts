import { InputError } from '../../../core/errors.ts';
import { renderSummary } from '../../../core/report/summary.ts';
import { renderTables } from '../../../core/report/terminal.ts';
import { promoteAggregator } from '../../../db/results/aggregators.ts';
import { printLine, tell } from '../../cli/output.ts';
import type { TrainFlags } from '../../cli/train.ts';
import { withRecord } from '../../runtime/record.ts';
import { studySelection } from '../results/select-runs.ts';
import { storeFit } from './train.ts';

export async function trainSelection(names: string[], flags: TrainFlags): Promise<void> {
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
