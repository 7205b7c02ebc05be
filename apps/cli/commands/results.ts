import { Command, type Option } from 'commander';
import { InputError } from '../../../core/errors.ts';
import { counted } from '../../../core/report/numbers.ts';
import { printable } from '../../../core/report/printable.ts';
import { InputSettings } from '../../../workers/disclosure-files/input-settings.ts';
import { PriceSettings, WindowSettings } from '../../../workers/price-files/price-settings.ts';
import type { Selection, studySelection } from '../../operations/results/select-runs.ts';
import {
  ControlsSettings,
  EvaluationSettings,
  ExportSettings,
  SelectionSettings,
  SubsampleSettings,
} from '../../runtime/settings/results.ts';
import { StoreSettings } from '../../runtime/settings/services.ts';
import { optionsOf, tablesOption, withOptions } from '../options.ts';
import { printLine, tell } from '../output.ts';
import { inRecord } from '../session.ts';

type Given = Selection & StoreSettings & ExportSettings & { json?: boolean; tables?: boolean };
type Studied = Awaited<ReturnType<typeof studySelection>>;

const EXPORT_HELP = `
csv, jsonl, parquet and stata hold the rows; markdown and latex the tables. bundle is a folder of texts,
prompts, raw replies and coefficients, from which "evaluate" gives the same figures on another machine.

Examples:
  tribunal export
  tribunal export sp500 --format parquet,latex --from 2020-01-01 --out paper/data`;

const COMPARE_HELP = `
Example, in which the second run pays only for the prompts that differ:
  tribunal run filings --prices prices.csv --out results/old
  tribunal run filings --prices prices.csv --out results/new --prompts my-prompts
  tribunal compare results/old results/new

With more sides, every pair is tested, and the intervals allow for their number:
  tribunal compare results/old results/new results/large --where item=2.02`;

function controlsOptions(): Option[] {
  return optionsOf(
    ControlsSettings.extend(InputSettings.pick({ dateOrder: true, encoding: true }).shape),
    'Controls:',
  );
}

/** They make a view, so `train`, which stores its fit, has none of them. */
function viewOptions(): Option[] {
  return [...optionsOf(SubsampleSettings, 'Subsamples:'), ...controlsOptions()];
}

export function withSelection(command: Command, target: string, ...own: Option[]): Command {
  return withOptions(
    command.argument('[name...]', 'backfills or runs (default: the latest)'),
    own,
    optionsOf(SelectionSettings, '', { fallbacks: { target } }),
    optionsOf(PriceSettings, 'Prices:'),
    optionsOf(WindowSettings, 'Windows:'),
    optionsOf(EvaluationSettings, 'Evaluation:'),
    optionsOf(StoreSettings, 'Record:'),
  );
}

export function reportCommand(): Command {
  const command = new Command('report')
    .summary('write the results of backfills from stored answers')
    .description(
      'Writes predictions.csv, judgments.csv, evaluation.json and report.html for backfills of one set-up. It calls no model.',
    )
    .option('--out <dir>', 'the folder for the result files (default: results/NAME)')
    .option('--json', 'print the evaluation as JSON, and nothing else')
    .action(async (names: string[], given: Given) => {
      const { studySelection } = await import('../../operations/results/select-runs.ts');
      await writeAndPrint(await inRecord(given, (db) => studySelection(db, names, given)), given);
    });
  return withOptions(withSelection(command, "the run's own", tablesOption()), viewOptions());
}

export function refitCommand(): Command {
  const command = new Command('refit')
    .summary('change a run: fit its aggregator again, on other returns if --prices is given')
    .description(
      "Changes a run's own results. With --prices it replaces the stored returns, and with --controls the stored controls. Then it fits the aggregator again. It calls no model.",
    )
    .argument('<name>', 'a backfill or run')
    .option('--out <dir>', 'the folder for the result files (default: results/NAME)')
    .action(async (name: string, given: Given) => {
      const { refitRun } = await import('../../operations/results/select-runs.ts');
      await writeAndPrint(await inRecord(given, (db) => refitRun(db, name, given)), given);
    });
  return withOptions(
    command,
    tablesOption(),
    optionsOf(PriceSettings, 'Prices:'),
    controlsOptions(),
    optionsOf(StoreSettings, 'Record:'),
  );
}

async function writeAndPrint(results: Studied, given: Given): Promise<void> {
  const { writeResults } = await import('../../operations/results/write-results.ts');
  const { printResults } = await import('../print/results.ts');
  const out = given.out ?? results.folder;
  await writeResults(out, results);
  const [{ name }, ...others] = results.runs;
  const named = others.length > 0 ? `${name} and ${counted(others.length, 'other run')}` : name;
  await printResults({ name: named, results, out }, given);
}

export function exportCommand(): Command {
  const command = new Command('export')
    .summary('write rows, tables and a replication bundle for other tools')
    .description('Exports backfills or runs of one set-up from their stored answers. It calls no model.')
    .addHelpText('after', EXPORT_HELP)
    .action(async (names: string[], given: Given) => {
      const { exportSelection } = await import('../../operations/results/export.ts');
      const { paths, rows, facts } = await inRecord(given, (db, { signal }) =>
        exportSelection(db, names, given, signal),
      );
      await printLine(paths.join('\n'));
      for (const notice of facts.notices) tell(printable(notice));
      tell(
        `Exported ${counted(rows.length, 'scored row')}; ${counted(facts.unscored.length, 'row')} not scored.`,
      );
      if (facts.incomplete)
        throw new InputError(
          `the export is incomplete; export again once this is mended: ${facts.incomplete}`,
        );
    });
  return withOptions(withSelection(command, "the run's own", ...optionsOf(ExportSettings)), viewOptions());
}

export function compareCommand(): Command {
  const command = new Command('compare')
    .summary('test two or more prompts, models or profiles against each other')
    .description(
      'Fits the set-ups on the rows that they share, and gives each difference in balanced accuracy with a paired interval. It calls no model.',
    )
    .argument('<a>', "a results folder, a judgments file, or a backfill's name; its returns serve all")
    .argument('<b...>', 'the same for each other set-up')
    .addHelpText('after', COMPARE_HELP)
    .action(async (a: string, others: string[], given: Given) => {
      const { compareNamed } = await import('../../operations/results/compare.ts');
      const { renderComparison } = await import('../../../core/report/comparison.ts');
      const comparison = await compareNamed([a, ...others], given, (work) => inRecord(given, work));
      await printLine(given.json ? JSON.stringify(comparison, null, 2) : renderComparison(comparison));
    });
  return withOptions(
    command,
    optionsOf(SelectionSettings.pick({ target: true }), '', { fallbacks: { target: "A's own" } }),
    optionsOf(SubsampleSettings.pick({ where: true })),
    command.createOption('--json', 'print the comparison as JSON'),
    optionsOf(StoreSettings, 'Record:'),
  );
}
