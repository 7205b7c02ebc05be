import { Command } from 'commander';
import { InputError } from '../../../core/errors.ts';
import { printable } from '../../../core/report/printable.ts';
import { InputSettings } from '../../../workers/disclosure-files/input-settings.ts';
import { PriceSettings, WindowSettings } from '../../../workers/price-files/price-settings.ts';
import type { BudgetOptions } from '../../operations/inspect/budget.ts';
import type { Budget, InspectOptions } from '../../operations/inspect/inspect.ts';
import { collectGarbageSooner } from '../../runtime/heap.ts';
import { AgentSettings, LocalModelSettings, QuestionSettings } from '../../runtime/settings/models.ts';
import { ControlsSettings, EvaluationSettings, SubsampleSettings } from '../../runtime/settings/results.ts';
import { optionsOf, tablesOption, withOptions } from '../options.ts';
import { printLine, tell } from '../output.ts';
import { withInterrupts, withProgress } from '../session.ts';

const LONG_LISTING = 1000;

const INSPECT_HELP = `
--as-agents takes the model flags of "run", such as --llm-url and --llm-model. It asks no agent anything.

Examples:
  tribunal inspect filings/ --prices prices.csv
  tribunal inspect filings/ --id 0099900001-24-000002 --as-agents --llm-url http://localhost:8000/v1
  tribunal inspect release.html --ticker AAPL --released-at "2024-05-02 16:30" --max-input-tokens 2048
  tribunal inspect calls.csv --column text=remarks --json > checked.jsonl`;

const EVALUATE_HELP = `
The file needs the columns return_date and return, and <agent>_label and <agent>_confidence for each of
performance, guidance and risk. A label is positive, neutral or negative, or 1, 0 or -1. The judgments.csv
that "run" writes is such a file; its other columns, which docs/results.md lists, are optional.

Examples:
  tribunal evaluate --judgments results/judgments.csv
  tribunal evaluate --judgments results/judgments.csv --json > evaluation.json
  tribunal evaluate results/judgments.csv --where item=2.02 --by year --out results/earnings`;

type EvaluateGiven = EvaluationSettings &
  SubsampleSettings &
  ControlsSettings & { judgments?: string; out?: string; json?: boolean; tables?: boolean };
type InspectGiven = InspectOptions & BudgetOptions & { json?: boolean; full?: boolean };

export function inspectCommand(): Command {
  const command = new Command('inspect')
    .summary('show how input is read: ticker, time, cleaned text and returns')
    .description(
      'Show how input is read: ticker, time, cleaned text and returns. Needs no database or model.',
    )
    .argument('<input...>', 'files or folders: EDGAR submissions, HTML, text, or tables of disclosures')
    .option('--json', 'a JSON line for each disclosure, with its whole text')
    .option('--full', 'show each whole text, not just its opening')
    .option('--id <id...>', 'show only these disclosures, each whole')
    .option('--as-agents', "show exactly what a run's agents would read, and what would be cut")
    .addHelpText('after', INSPECT_HELP)
    .action(async (inputs: string[], given: InspectGiven) => {
      if (!given.asAgents && !given.mask && given.maxInputTokens === undefined)
        return printInspections(inputs, given);
      const { budgetOf } = await import('../../operations/inspect/budget.ts');
      await withInterrupts(async (lifetime) => {
        const budget = await withProgress((progress) => budgetOf(given, lifetime, progress));
        await printInspections(inputs, given, budget, lifetime.signal);
      });
    });
  return withOptions(
    command,
    optionsOf(PriceSettings, 'Prices:'),
    optionsOf(WindowSettings, 'Windows:'),
    optionsOf(InputSettings, 'Input:'),
    optionsOf(QuestionSettings, 'Cutting (by an estimate of tokens, unless --as-agents is given):'),
    optionsOf(AgentSettings.extend(LocalModelSettings.shape)).map((option) => option.hideHelp()),
  );
}

async function printInspections(
  inputs: string[],
  given: InspectGiven,
  budget?: Budget,
  signal?: AbortSignal,
): Promise<void> {
  const { inspect } = await import('../../operations/inspect/inspect.ts');
  const { readableForm } = await import('../print/inspection.ts');
  const whole = Boolean(given.full || given.id);
  let printed = 0;
  for await (const inspection of inspect(inputs, given, tell, budget)) {
    signal?.throwIfAborted();
    if (++printed === LONG_LISTING) collectGarbageSooner();
    await printLine(given.json ? JSON.stringify(inspection) : readableForm(inspection, whole));
  }
}

export function evaluateCommand(): Command {
  const command = new Command('evaluate')
    .summary('train and test the aggregator on a file of judgments')
    .description('Train and evaluate the aggregator from a file of judgments, with no database or model.')
    .argument('[file]', "the agents' labels and confidences, and the returns; or a results folder")
    .option('--judgments <file>', 'the file of judgments, named by a flag')
    .option('--out <dir>', 'also write report.html and evaluation.json to this folder')
    .option('--json', 'print the evaluation as JSON, and nothing else')
    .addOption(tablesOption())
    .addHelpText('after', EVALUATE_HELP)
    .action(async (file: string | undefined, given: EvaluateGiven) => {
      const path = file ?? given.judgments;
      if (path === undefined || (file && given.judgments))
        throw new InputError('name one file of judgments, as in --judgments results/judgments.csv.');
      const { evaluateFile } = await import('../../operations/results/read-judgments.ts');
      const { readableEvaluation } = await import('../print/results.ts');
      const { evaluation, remarks } = await evaluateFile(path, given);
      if (given.out !== undefined) {
        const { exportEvaluation } = await import('../../operations/results/export.ts');
        remarks.push(`Report: ${await exportEvaluation(given.out, path, { evaluation, remarks })}`);
      }
      await printLine(
        given.json ? JSON.stringify(evaluation, null, 2) : readableEvaluation(evaluation, given),
      );
      for (const remark of remarks) tell(printable(remark));
    });
  return withOptions(
    command,
    // A file of judgments has no texts.
    optionsOf(EvaluationSettings.omit({ dictionary: true }), 'Evaluation:'),
    optionsOf(SubsampleSettings, 'Subsamples:'),
    optionsOf(ControlsSettings, 'Controls:'),
    optionsOf(InputSettings.pick({ dateOrder: true, decimal: true, encoding: true }), 'Input:'),
  );
}
