import { Command, Option } from 'commander';
import { TARGETS } from '../../core/market/target.ts';
import type { TermFlags } from '../operations/runs/order-terms.ts';
import type { FinbertFlags } from '../worker/finbert-model.ts';
import { type AgentFlags, type QuestionFlags, questionOptions } from './agent-flags.ts';
import { type EvaluationFlags, evaluationOptions } from './evaluation-flags.ts';
import { positiveInteger } from './flag-values.ts';
import { type InputFlags, inputOptions, type PriceFlags, priceOptions } from './input-flags.ts';
import type { LocalModelFlags } from './local-model-flags.ts';
import { modelOptions } from './model-flags.ts';
import { grouped, setting, withOptions } from './setting.ts';
import { type ProviderFlags, providerOption, type SourceFlags, sourceOptions } from './source-flags.ts';
import { type StoreFlags, storeOptions } from './store-flags.ts';

export interface RunFlags
  extends InputFlags,
    PriceFlags,
    QuestionFlags,
    TermFlags,
    EvaluationFlags,
    AgentFlags,
    FinbertFlags,
    LocalModelFlags,
    ProviderFlags,
    SourceFlags,
    StoreFlags {
  out: string;
  workers: boolean;
  blockedAfter?: number;
  json?: boolean;
}

const EXAMPLES = `
Examples:
  tribunal run sec-edgar-filings --prices prices.csv --out results
  tribunal run releases.csv --prices prices.csv --out results --llm-url http://localhost:8000/v1

Run the same command again to resume. No question is asked twice.`;

export function runOptions(defaults: { out: string; dataDir?: string; blockedAfter?: number }): Option[] {
  return [
    ...grouped('Results:', [
      setting('--out <dir>', 'the folder for the result files').default(defaults.out),
      setting(
        '--target <name>',
        "the return to predict (default: reaction; following in the paper's profile)",
      ).choices(TARGETS),
      new Option('--json', 'print the evaluation as JSON, and nothing else'),
    ]),
    ...evaluationOptions(),
    ...grouped('Questions:', [
      ...questionOptions(),
      setting(
        '--rationales <which>',
        '`none` stops each reply after its label: faster, with the same predictions',
      )
        .choices(['all', 'none'])
        .default('all'),
    ]),
    ...modelOptions(),
    ...grouped('Record and queues:', [
      ...storeOptions(defaults.dataDir),
      setting('--no-workers', 'leave the work to other processes on the same record'),
      setting(
        '--blocked-after <seconds>',
        `give up when nothing has moved for this long${defaults.blockedAfter ? '' : ' (default: 300, or --llm-timeout while a call is in flight)'}`,
      )
        .argParser(positiveInteger)
        .default(defaults.blockedAfter),
    ]),
  ];
}

export function runCommand(): Command {
  const command = new Command('run')
    .summary('score disclosures, train the aggregator, and write the report')
    .description(
      'Scores each disclosure with the three agents and FinBERT, labels it from the prices, trains and evaluates the aggregator, and writes predictions.csv, judgments.csv, evaluation.json and report.html.',
    )
    .argument(
      '<input...>',
      'files or folders: EDGAR submissions, HTML, text, or tables with ticker, released_at and text',
    )
    .addHelpText('after', EXAMPLES)
    .configureOutput({
      outputError: (message, write) =>
        write(
          message.replace(/argument 'input'/, '$&; name it before --prices, which takes every path after it'),
        ),
    })
    .action(async (paths: string[], flags: RunFlags) => {
      const { runFiles } = await import('../operations/runs/run.ts');
      const { showResults } = await import('../operations/results/show-results.ts');
      await showResults(await runFiles(paths, flags), flags);
    });
  return withOptions(command, [
    ...priceOptions(),
    ...runOptions({ out: 'results' }),
    ...inputOptions(),
    ...grouped('Price provider:', [
      providerOption('none'),
      ...sourceOptions().filter((option) => !option.name().startsWith('edgar')),
    ]),
  ]);
}
