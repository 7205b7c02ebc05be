import { Command, InvalidArgumentError, Option } from 'commander';
import type { Rates } from '../operations/runs/estimate.ts';
import { type FilingFlags, filingOptions } from './filing-flags.ts';
import { isoDate, positiveInteger, positiveNumber } from './flag-values.ts';
import { inputOptions, priceOptions } from './input-flags.ts';
import { type RunFlags, runOptions } from './run.ts';
import { grouped, setting, withOptions } from './setting.ts';
import { providerOption, sourceOptions } from './source-flags.ts';

export interface BackfillFlags extends RunFlags, FilingFlags, Rates {
  from?: string;
  name?: string;
  wait?: boolean;
  dryRun?: boolean;
  sample?: number;
  seed: number;
}

export const RUN_NAME = /^[A-Za-z0-9][\w.-]{0,63}$/;
// Longer than a block by EDGAR, and than Tiingo's hour.
const BLOCKED_AFTER_SECONDS = 3900;
const EXAMPLES = `
Examples:
  tribunal backfill --tickers AAPL,MSFT --from 2018-01-01 --edgar-contact "NAME EMAIL"
  tribunal backfill --universe sp500.csv --from 2018-01-01 --items 2.02 --dry-run
  tribunal backfill calls.parquet --prices crsp.csv --name calls --wait

With DATABASE_URL, or beside \`tribunal serve\`, it submits and returns. Otherwise it does the work itself.
The same command again resumes, and adds what has been filed since.`;

export function backfillCommand(): Command {
  const command = new Command('backfill')
    .summary('submit filings from EDGAR, or files, for scoring')
    .description('Submits a scoring job: the filings of some firms and dates from EDGAR, or your own files.')
    .argument('[input...]', 'files or folders, as for `run`')
    .addHelpText('after', EXAMPLES)
    .action(async (paths: string[], flags: BackfillFlags) => {
      const { backfill } = await import('../operations/runs/backfill.ts');
      await backfill(paths, withTypedFirms(command, flags, paths), {
        outGiven: command.getOptionValueSource('out') !== 'default',
      });
    });
  return withOptions(command, [
    new Option('--name <name>', 'what `status` and `report` call it (default: backfill-N)').argParser(
      runName,
    ),
    new Option('--wait', 'follow it to the end, and write the results'),
    ...grouped('Filings:', [
      ...filingOptions(),
      new Option('--from <date>', 'the first filing date').argParser(isoDate),
      new Option('--to <date>', 'the last filing date (default: today)').argParser(isoDate),
    ]),
    ...grouped('Before you spend:', [
      new Option('--dry-run', 'count filings, calls and tokens, and score nothing'),
      ...rateOptions(),
      new Option('--sample <n>', 'a pilot on this many, drawn across the period').argParser(positiveInteger),
      new Option('--seed <n>', "the sample's seed").argParser(positiveInteger).default(1),
    ]),
    ...priceOptions(),
    providerOption('yahoo for EDGAR, none for files').helpGroup('Prices:'),
    ...grouped('EDGAR and price providers:', sourceOptions()),
    ...runOptions({ out: 'results/NAME', blockedAfter: BLOCKED_AFTER_SECONDS }),
    ...inputOptions(),
  ]);
}

export function rateOptions(): Option[] {
  return [
    setting('--input-price <dollars>', 'dollars for a million prompt tokens').argParser(positiveNumber),
    setting('--output-price <dollars>', 'dollars for a million reply tokens').argParser(positiveNumber),
    setting('--calls-per-second <n>', 'how many calls your models manage together').argParser(positiveNumber),
  ];
}

/** The firms of a config file are the scheduler's universe. Files, or firms that are typed, replace them. */
function withTypedFirms(command: Command, flags: BackfillFlags, paths: string[]): BackfillFlags {
  const names = ['tickers', 'ciks', 'universe', 'allFilers'];
  const configured = names.filter((name) => command.getOptionValueSource(name) !== 'cli');
  if (paths.length === 0 && configured.length === names.length) return flags;
  return { ...flags, ...Object.fromEntries(configured.map((name) => [name, undefined])) };
}

function runName(text: string): string {
  if (!RUN_NAME.test(text))
    throw new InvalidArgumentError('Use up to 64 letters, digits, dots, dashes and underscores.');
  return text;
}
