import { Command } from 'commander';
import { InputSettings } from '../../../workers/disclosure-files/input-settings.ts';
import { PriceSettings, WindowSettings } from '../../../workers/price-files/price-settings.ts';
import type { Regressions, RegressOptions } from '../../operations/results/regress.ts';
import { RegressionSettings } from '../../runtime/settings/regressions.ts';
import {
  ControlsSettings,
  EvaluationSettings,
  SelectionSettings,
  SubsampleSettings,
} from '../../runtime/settings/results.ts';
import { StoreSettings } from '../../runtime/settings/services.ts';
import { optionsOf, withOptions } from '../options.ts';
import { printLine } from '../output.ts';
import { inRecord } from '../session.ts';

type Given = RegressOptions & StoreSettings & { json?: boolean };

const REGRESS_HELP = `
A formula names columns of judgments.csv: the outcome, a ~, the terms, and after a | the fixed effects, among which
may be the year, quarter or month of the return date. docs/regressions.md gives the arithmetic.

Examples:
  tribunal regress 'return ~ guidance_score + dictionary_tone'
  tribunal regress 'car_2_20 ~ risk_score' 'car_2_20 ~ risk_score + "firm size" | ticker + year' --latex
  tribunal regress 'return ~ risk_score' --judgments results/sp500 --by form --json`;

export function regressCommand(): Command {
  const command = new Command('regress')
    .summary('regress returns on scores, with controls and fixed effects')
    .description(
      'Fits each formula by least squares, with errors clustered by ticker and by return date, and prints them as the columns of one table. It calls no model.',
    )
    .argument('<formula...>', "such as 'return ~ risk_score + size | ticker + year'")
    .option('--json', 'print the models as JSON')
    .addHelpText('after', REGRESS_HELP)
    .action(async (formulas: string[], given: Given) => {
      const { runRegressions } = await import('../../operations/results/regress.ts');
      const result = await runRegressions(formulas, given, (work) => inRecord(given, work));
      await printLine(given.json ? JSON.stringify(result, null, 2) : await readableForm(result, given));
    });
  return withOptions(
    command,
    optionsOf(RegressionSettings),
    optionsOf(SubsampleSettings, 'Subsamples:'),
    optionsOf(ControlsSettings, 'Controls:'),
    optionsOf(InputSettings.pick({ dateOrder: true, decimal: true, encoding: true }), 'Input:'),
    optionsOf(SelectionSettings, 'Stored runs:', { fallbacks: { target: "the run's own" } }),
    optionsOf(EvaluationSettings.pick({ dictionary: true }).extend(PriceSettings.shape), 'Stored runs:'),
    optionsOf(WindowSettings, 'Stored runs:'),
    optionsOf(StoreSettings, 'Record:'),
  );
}

async function readableForm({ models, notices }: Regressions, { by, latex }: Given): Promise<string> {
  const { regressionTable } = await import('../../../core/report/regression-table.ts');
  const table = regressionTable(models, by, notices);
  if (!latex) return (await import('../../../core/report/terminal.ts')).renderTable(table);
  const { LATEX_NEEDS, latexTable } = await import('../../operations/results/export-tables.ts');
  return `${LATEX_NEEDS}\n\n${latexTable(table)}`;
}
