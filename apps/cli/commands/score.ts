import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Command, Option } from 'commander';
import type { Database } from '../../../db/database.ts';
import { abortable } from '../../../workers/abortable.ts';
import { InputSettings } from '../../../workers/disclosure-files/input-settings.ts';
import { PriceSettings, WindowSettings } from '../../../workers/price-files/price-settings.ts';
import type { Estimated } from '../../operations/runs/estimate.ts';
import type { Plan, RunOptions } from '../../operations/runs/run.ts';
import { packageFile } from '../../runtime/package-file.ts';
import { QuestionSettings } from '../../runtime/settings/models.ts';
import { ControlsSettings, EvaluationSettings } from '../../runtime/settings/results.ts';
import {
  FollowSettings,
  NameSettings,
  OutSettings,
  PeriodSettings,
  PilotSettings,
  RateSettings,
  ReplySettings,
  TargetSettings,
  WaitSettings,
} from '../../runtime/settings/runs.ts';
import { StoreSettings } from '../../runtime/settings/services.ts';
import {
  FIRM_SETTINGS,
  FilingSettings,
  PriceServerSettings,
  ProviderSettings,
  SourceSettings,
} from '../../runtime/settings/sources.ts';
import { BatchSettings, RunLimitSettings, SpendingSettings } from '../../runtime/settings/spending.ts';
import { RunTradingSettings } from '../../runtime/settings/trading.ts';
import { modelOptions, optionsOf, tablesOption, withOptions } from '../options.ts';
import { inRecord, inSession, withProgress } from '../session.ts';

type Given = RunOptions & { dryRun?: boolean; json?: boolean; tables?: boolean; next?: string };

// Longer than a block by EDGAR, and than Tiingo's hour.
const BACKFILL_BLOCKED_AFTER_SECONDS = 3900;
const SMALL_MODEL = 'HuggingFaceTB/SmolLM2-360M-Instruct';
const FICTIONAL =
  'The firms, releases and prices of this example are fictional, so its figures say nothing about markets.';
const TOO_SMALL = 'Its model was chosen to be quick, and is too small to trust.';

const RUN_EXAMPLES = `
Examples:
  tribunal run sec-edgar-filings --prices prices.csv --out results
  tribunal run releases.csv --prices prices.csv --out results --llm-url http://localhost:8000/v1

Run the same command again to resume. No question is asked twice.`;

const BACKFILL_EXAMPLES = `
Examples:
  tribunal backfill --tickers AAPL,MSFT --from 2018-01-01 --edgar-contact "NAME EMAIL"
  tribunal backfill --universe sp500.csv --from 2018-01-01 --items 2.02 --dry-run
  tribunal backfill calls.parquet --prices crsp.csv --name calls --wait

With DATABASE_URL, or beside \`tribunal serve\`, it submits and returns. Otherwise it does the work itself.
The same command again resumes, and adds what has been filed since.`;

/** `serve` must be given the model that the example used. */
function nextSteps({ llmUrl, llmModel = llmUrl ? undefined : SMALL_MODEL }: Given): string {
  const model = [llmUrl && `--llm-url ${llmUrl}`, llmModel && `--llm-model ${llmModel}`].filter(Boolean);
  return `Next, open the report, or read each prediction in a browser:
  npx tribunal serve --data-dir .tribunal/example --no-finbert \\
    ${model.join(' ')}
Then score your own filings with a real model, on any OpenAI-compatible server:
  npx tribunal run FILINGS_FOLDER --prices PRICES.csv --llm-url http://localhost:8000/v1`;
}

/** What `run`, `example` and `backfill` all do. */
async function score(paths: string[], given: Given): Promise<void> {
  const { planRun, carryOut } = await import('../../operations/runs/run.ts');
  const { printEstimate, printResults, printSubmitted } = await import('../print/results.ts');
  // `run` has no flags for EDGAR.
  const options = { ...SourceSettings.parse({}), ...given };
  const plan = await planRun(paths, options);
  if (options.dryRun) return printEstimate(await dryRun(plan, options), options);
  const ended = await inSession(options, (session) => carryOut(session, plan, options));
  await ('status' in ended ? printSubmitted(ended, options) : printResults(ended, options));
}

/** Sets the scheduler's variables apart from the flags, since only a new run takes them. */
function takeDeskVariables(command: Command): void {
  const given = command.opts();
  given.deskVariables = {};
  for (const name of Object.keys(RunTradingSettings.shape)) {
    if (command.getOptionValueSource(name) !== 'env') continue;
    given.deskVariables[name] = given[name];
    delete given[name];
  }
}

/** It changes no limit, and makes no record for files where there is none. */
async function dryRun({ files, prompts, analysis }: Plan, given: RunOptions): Promise<Estimated> {
  const { estimateFiles, estimateFilings } = await import('../../operations/runs/estimate.ts');
  const options = { ...given, analysis, maxDailyCost: undefined };
  if (!files) return inSession(options, (session) => estimateFilings(session, options, prompts));
  const estimate = (db: Database | null): Promise<Estimated> =>
    withProgress((progress) => estimateFiles(files, options, prompts, progress, db));
  if (!options.databaseUrl && !existsSync(join(options.dataDir, 'postgres'))) return estimate(null);
  return inRecord(options, (db, { signal }) => abortable(estimate(db), signal));
}

function scoringOptions(defaults: { out: string; dataDir?: string; blockedAfter?: number }): Option[] {
  const fallbacks = {
    target: "reaction; following in the paper's profile",
    blockedAfter: defaults.blockedAfter ? undefined : '300, or --llm-timeout while a call is in flight',
  };
  return [
    ...optionsOf(OutSettings.extend(TargetSettings.shape), 'Results:', { defaults, fallbacks }),
    new Option('--json', 'print the evaluation as JSON, and nothing else').helpGroup('Results:'),
    tablesOption().helpGroup('Results:'),
    ...optionsOf(WindowSettings, 'Windows:'),
    ...optionsOf(
      EvaluationSettings.extend(RunTradingSettings.shape).extend(ControlsSettings.shape),
      'Evaluation:',
    ),
    ...optionsOf(QuestionSettings.extend(ReplySettings.shape), 'Questions:'),
    ...modelOptions(),
    ...optionsOf(StoreSettings.extend(FollowSettings.shape), 'Record and queues:', { defaults, fallbacks }),
  ];
}

function spendingOptions(): Option[] {
  return [
    new Option('--dry-run', 'count disclosures, calls and tokens, and score nothing').helpGroup(
      'Before you spend:',
    ),
    ...optionsOf(RateSettings, 'Before you spend:'),
    ...optionsOf(RunLimitSettings.extend(SpendingSettings.shape).extend(BatchSettings.shape), 'Spending:'),
  ];
}

export function runCommand(): Command {
  const command = new Command('run')
    .summary('score disclosures, train the aggregator, and write the report')
    .description(
      'Has the agents and FinBERT read each disclosure, tests whether their answers predict returns, and writes report.html and predictions.csv.',
    )
    .argument(
      '<input...>',
      'files or folders: EDGAR submissions, HTML, text, or tables with ticker, released_at and text',
    )
    .addHelpText('after', RUN_EXAMPLES)
    .configureOutput({
      outputError: (message, write) =>
        write(
          message.replace(/argument 'input'/, '$&; name it before --prices, which takes every path after it'),
        ),
    })
    .hook('preAction', takeDeskVariables)
    .action((paths: string[], given: Given) => score(paths, { ...given, kind: 'run' }));
  return withOptions(
    command,
    optionsOf(PriceSettings, 'Prices:'),
    scoringOptions({ out: 'results' }),
    optionsOf(NameSettings, 'Results:', { fallbacks: { name: 'run-N' } }),
    optionsOf(InputSettings, 'Input:'),
    optionsOf(ProviderSettings.extend(PriceServerSettings.shape), 'Price provider:', {
      fallbacks: { priceProvider: 'none' },
    }),
    spendingOptions(),
  );
}

export function exampleCommand(): Command {
  const command = new Command('example')
    .summary('score the fictional examples with a small model')
    .description(
      `Does what \`run\` does, on the fictional releases and prices in examples/, with ${SMALL_MODEL}.`,
    )
    .action(async (given: Given) => {
      const ownModel = given.llmUrl ?? given.llmModel;
      await score([packageFile('examples', 'disclosures')], {
        ...given,
        kind: 'run',
        prices: [packageFile('examples', 'prices.csv')],
        next: nextSteps(given),
        notices: [ownModel ? FICTIONAL : `${FICTIONAL} ${TOO_SMALL}`],
        ...(!ownModel && { llmModel: SMALL_MODEL }),
      });
    });
  const options = scoringOptions({ out: 'results/example', dataDir: '.tribunal/example' });
  // Settings meant for real work must not send fictional rows to a desk's record, or spend on its server.
  for (const option of options) if (option.name() !== 'cache-dir') delete option.envVar;
  return withOptions(command, options);
}

export function backfillCommand(): Command {
  const command = new Command('backfill')
    .summary('submit filings from EDGAR, or files, for scoring')
    .description('Submits a scoring job: the filings of some firms and dates from EDGAR, or your own files.')
    .argument('[input...]', 'files or folders, as for `run`')
    .addHelpText('after', BACKFILL_EXAMPLES)
    .hook('preAction', takeDeskVariables)
    .action(async (paths: string[], given: Given) => {
      // The firms of a config file are the scheduler's universe. Files, or firms that are typed, replace them.
      const configured = FIRM_SETTINGS.filter((name) => command.getOptionValueSource(name) !== 'cli');
      if (paths.length > 0 || configured.length < FIRM_SETTINGS.length)
        for (const name of configured) delete given[name];
      if (command.getOptionValueSource('out') === 'default') delete given.out;
      await score(paths, { ...given, kind: 'backfill' });
    });
  const fallbacks = { name: 'backfill-N', priceProvider: 'yahoo for EDGAR, none for files' };
  return withOptions(
    command,
    optionsOf(NameSettings.extend(WaitSettings.shape), '', { fallbacks }),
    optionsOf(FilingSettings.extend(PeriodSettings.shape), 'Filings:'),
    spendingOptions(),
    optionsOf(PilotSettings, 'Before you spend:'),
    optionsOf(PriceSettings.extend(ProviderSettings.shape), 'Prices:', { fallbacks }),
    optionsOf(SourceSettings, 'EDGAR and price providers:'),
    scoringOptions({ out: 'results/NAME', blockedAfter: BACKFILL_BLOCKED_AFTER_SECONDS }),
    optionsOf(InputSettings, 'Input:'),
  );
}
