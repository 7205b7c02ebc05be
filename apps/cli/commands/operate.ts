import { Command, Option } from 'commander';
import { InputError } from '../../../core/errors.ts';
import { counted } from '../../../core/report/numbers.ts';
import { TIMED_KINDS, type TimedKind } from '../../../core/schedule.ts';
import { InputSettings } from '../../../workers/disclosure-files/input-settings.ts';
import { PriceSettings } from '../../../workers/price-files/price-settings.ts';
import { QuestionSettings } from '../../runtime/settings/models.ts';
import { RateSettings, TargetSettings } from '../../runtime/settings/runs.ts';
import {
  DrainSettings,
  ListenSettings,
  RoundSettings,
  type SchedulerSettings,
  type ServerSettings,
  StoreSettings,
  WatchSettings,
  type WorkerSettings,
} from '../../runtime/settings/services.ts';
import { FilingSettings, ProviderSettings, SourceSettings } from '../../runtime/settings/sources.ts';
import { SpendingSettings } from '../../runtime/settings/spending.ts';
import { API_PATH, BOARD_PATH } from '../../server/paths.ts';
import { modelOptions, optionsOf, withOptions } from '../options.ts';
import { printLine } from '../output.ts';
import { inSession } from '../session.ts';

const ROLES = 'ingest, prices, preprocess, agent (or one, as agent:risk), finbert, aggregate, or all';

const SERVE_EXAMPLES = `
Examples:
  tribunal serve --edgar-contact "NAME EMAIL" --llm-url http://localhost:8000/v1
  TRIBUNAL_TOKEN=$(openssl rand -hex 24) tribunal serve --host 0.0.0.0

Its flags choose the models, prompts and sources of all that is submitted to it. No request can.`;

const WORKER_EXAMPLES = `
Examples:
  tribunal worker ingest prices preprocess aggregate --edgar-contact "NAME EMAIL"
  tribunal worker agent --llm-url http://localhost:8000/v1
  tribunal worker finbert --device cuda

Every host needs the same DATABASE_URL and REDIS_URL, and no shared disk.`;

const SCHEDULER_EXAMPLES = `
Examples:
  tribunal scheduler --universe sp500.csv --items 2.02 --edgar-contact "NAME EMAIL"
  tribunal scheduler --all-filers --items 2.02 --poll 10 --edgar-contact "NAME EMAIL"
  tribunal scheduler --tickers AAPL,MSFT --once pre-open
  tribunal scheduler --watch-folder inbox --signals signals

Times are New York's. With no DATABASE_URL and no \`tribunal serve\`, it does the scoring itself.`;

function workerOptions(): Option[] {
  return [
    ...modelOptions(),
    ...optionsOf(SpendingSettings, 'Spending:'),
    ...optionsOf(SourceSettings, 'EDGAR and price providers:'),
    ...optionsOf(StoreSettings.extend(DrainSettings.shape), 'Record and queues:'),
  ];
}

function roundOptions(): Option[] {
  const fallbacks = { priceProvider: 'yahoo for EDGAR, none for a folder' };
  return [
    ...optionsOf(
      FilingSettings.extend(WatchSettings.shape).extend(ProviderSettings.shape),
      'What to score live:',
      { fallbacks },
    ),
    ...optionsOf(RoundSettings, 'Rounds and signals:'),
  ];
}

export function serveCommand(): Command {
  const command = new Command('serve')
    .summary('serve the pages, the API, Bull Board and metrics')
    .description(
      'Serves the pages, the JSON API, Bull Board and metrics. Without DATABASE_URL it also holds every worker role and the scheduler.',
    )
    .addHelpText('after', SERVE_EXAMPLES)
    .action(async (given: ServerSettings) => {
      const { planServer } = await import('../../server/serve.ts');
      const serve = await planServer(given, (url) =>
        printLine(
          `Listening on ${url}, with the pages at /, Bull Board at ${BOARD_PATH} and the API in ${API_PATH}/openapi.json.`,
        ),
      );
      await inSession(given, serve);
    });
  const submitted = [QuestionSettings, TargetSettings, PriceSettings, InputSettings, RateSettings].flatMap(
    (settings) =>
      optionsOf(settings, 'Submitted work:', {
        fallbacks: { target: "the profile's; a request may name its own" },
      }),
  );
  return withOptions(
    command,
    optionsOf(ListenSettings),
    // Those without a variable describe one command's files.
    submitted.filter((option) => option.envVar),
    roundOptions(),
    workerOptions(),
  );
}

export function workerCommand(): Command {
  const command = new Command('worker')
    .summary('serve queues until stopped')
    .description(
      'A long-running worker. Its model flags say what this host serves, and it takes no other work.',
    )
    .argument('<role...>', ROLES)
    .addHelpText('after', WORKER_EXAMPLES)
    .action(async (words: string[], given: WorkerSettings) => {
      const roles = (await import('../../worker/roles.ts')).rolesIn(words);
      const { serveRoles } = await import('../../worker/serve-roles.ts');
      await inSession(given, async (session) => {
        await serveRoles(session, roles, given);
        await session.lifetime.stopped;
      });
    });
  return withOptions(command, workerOptions());
}

export function schedulerCommand(): Command {
  const command = new Command('scheduler')
    .summary('score new filings every night, before the open, or as they appear')
    .description(
      'Scores what is newly filed, in a nightly round and a round before the open, and with --poll as it appears. Each round leaves a signal file and positions, and can call a webhook.',
    )
    .addHelpText('after', SCHEDULER_EXAMPLES)
    .action(async ({ once, ...given }: SchedulerSettings & { once?: TimedKind }) => {
      const { runOnce, runUntilStopped } = await import('../../scheduler/standalone.ts');
      if (!once) return inSession(given, (session) => runUntilStopped(session, given));
      const { name, scored, file, webhookError } = await inSession(given, (session) =>
        runOnce(session, given, once),
      );
      const news = scored === null ? 'nothing new was filed' : `${counted(scored, 'disclosure')} scored`;
      await printLine(`${name}: ${news}. The signal is ${file}.`);
      if (webhookError)
        throw new InputError(`the webhook failed, and the next round calls it again: ${webhookError}`);
    });
  return withOptions(
    command,
    new Option('--once <round>', 'run this round now, wait for its signal, and exit').choices(TIMED_KINDS),
    roundOptions(),
    optionsOf(PriceSettings.pick({ benchmark: true }), 'Prices:'),
    optionsOf(QuestionSettings, 'Questions, while no aggregator is promoted:'),
    workerOptions(),
    // One time for every file that will ever arrive could only be wrong.
    optionsOf(InputSettings.omit({ releasedAt: true }), 'Input:'),
  );
}
