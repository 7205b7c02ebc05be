import { Command, InvalidArgumentError, Option } from 'commander';
import { TIMED_KINDS, type TimedKind } from '../../core/schedule.ts';
import { type QuestionFlags, questionOptions } from './agent-flags.ts';
import { type FilingFlags, filingOptions } from './filing-flags.ts';
import { listOf, positiveInteger, positiveNumber } from './flag-values.ts';
import { type InputFlags, inputOptions, type PriceFlags, priceOptions } from './input-flags.ts';
import { grouped, setting, withOptions } from './setting.ts';
import { type ProviderFlags, providerOption } from './source-flags.ts';
import { type WorkerFlags, workerOptions } from './worker.ts';

export interface SchedulerFlags
  extends WorkerFlags,
    QuestionFlags,
    FilingFlags,
    ProviderFlags,
    InputFlags,
    Pick<PriceFlags, 'benchmark'> {
  nightlyAt: string[];
  preOpenAt: string[];
  watchFolder?: string;
  settle: number;
  signals: string;
  signalWait: number;
  webhookUrl?: string;
  webhookSecret?: string;
}

const EXAMPLES = `
Examples:
  tribunal scheduler --universe sp500.csv --items 2.02 --edgar-contact "NAME EMAIL"
  tribunal scheduler --tickers AAPL,MSFT --once pre-open
  tribunal scheduler --watch-folder inbox --signals signals

Times are New York's. With no DATABASE_URL and no \`tribunal serve\`, it does the scoring itself.`;

export function schedulerOptions(): Option[] {
  return [
    ...grouped('What to score live:', [
      ...filingOptions(),
      setting('--watch-folder <dir>', "score the files that arrive here, in place of EDGAR's filings"),
      setting('--settle <seconds>', 'how long such a file must stay unchanged before it is read')
        .argParser(positiveNumber)
        .default(15),
      providerOption('yahoo for EDGAR, none for a folder'),
    ]),
    ...grouped('Rounds and signals:', [
      setting('--nightly-at <times>', "when to read EDGAR's daily index, which comes out after 22:00")
        .argParser(listOf(timeOf))
        .default(['03:30'], '03:30'),
      setting('--pre-open-at <times>', "when to poll each firm's filings on trading days, as in 07:30,09:00")
        .argParser(listOf(timeBeforeOpen))
        .default(['08:45'], '08:45'),
      setting('--signals <dir>', "the folder for each round's signal file").default('signals'),
      setting('--signal-wait <seconds>', 'after this long, signal what is scored so far, marked incomplete')
        .argParser(positiveInteger)
        .default(600),
      setting('--webhook-url <url>', 'post each signal here; prefer the variable'),
      setting('--webhook-secret <secret>', 'the key that signs each post; prefer the variable'),
    ]),
  ];
}

export function schedulerCommand(): Command {
  const command = new Command('scheduler')
    .summary('score new filings every night and before the open')
    .description(
      'Scores what is newly filed, in a nightly round and a round before the open. Each round leaves a signal file, and can call a webhook.',
    )
    .addHelpText('after', EXAMPLES)
    .action(async (flags: SchedulerFlags & { once?: TimedKind }) => {
      const { withPipeline } = await import('../runtime/connections.ts');
      const { runOnce, runUntilStopped } = await import('../scheduler/command.ts');
      await withPipeline(flags, (session) =>
        flags.once ? runOnce(session, flags, flags.once) : runUntilStopped(session, flags),
      );
    });
  return withOptions(command, [
    new Option('--once <round>', 'run this round now, wait for its signal, and exit').choices(TIMED_KINDS),
    ...schedulerOptions(),
    ...priceOptions().filter((option) => option.name() === 'benchmark'),
    ...grouped('Questions, while no aggregator is promoted:', questionOptions()),
    ...workerOptions(),
    // One time for every file that will ever arrive could only be wrong.
    ...inputOptions().filter((option) => option.name() !== 'released-at'),
  ]);
}

function timeOf(text: string): string {
  const time = text.padStart(5, '0');
  if (!/^([01]\d|2[0-3]):[0-5]\d$/.test(time))
    throw new InvalidArgumentError('A time is written like 08:45.');
  if (time.startsWith('02'))
    throw new InvalidArgumentError('New York skips the hour from 02:00 once a year; choose another time.');
  return time;
}

function timeBeforeOpen(text: string): string {
  const time = timeOf(text);
  if (time >= '09:30') throw new InvalidArgumentError('It must be before the open, at 09:30 in New York.');
  return time;
}
