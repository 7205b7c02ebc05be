import { Command, InvalidArgumentError } from 'commander';
import { TARGETS } from '../../core/market/target.ts';
import type { RequestFlags } from '../operations/runs/backfill-request.ts';
import type { Rates } from '../operations/runs/estimate.ts';
import { questionOptions } from './agent-flags.ts';
import { rateOptions } from './backfill.ts';
import { inputOptions, priceOptions } from './input-flags.ts';
import { type SchedulerFlags, schedulerOptions } from './scheduler.ts';
import { grouped, setting, withOptions } from './setting.ts';
import { workerOptions } from './worker.ts';

export type ServeFlags = SchedulerFlags &
  RequestFlags &
  Rates & { host: string; port: number; token?: string; withWorkers?: boolean };

const EXAMPLES = `
Examples:
  tribunal serve --edgar-contact "NAME EMAIL" --llm-url http://localhost:8000/v1
  TRIBUNAL_TOKEN=$(openssl rand -hex 24) tribunal serve --host 0.0.0.0

Its flags choose the models, prompts and sources of all that is submitted to it. No request can.`;

export function serveCommand(): Command {
  const command = new Command('serve')
    .summary('serve the pages, the API, Bull Board and metrics')
    .description(
      'Serves the pages, the JSON API, Bull Board and metrics. Without DATABASE_URL it also holds every worker role and the scheduler.',
    )
    .addHelpText('after', EXAMPLES)
    .action(async (flags: ServeFlags) => {
      const { serve } = await import('../server/serve.ts');
      await serve(flags);
    });
  return withOptions(command, [
    setting('--host <address>', 'where to listen; any but loopback needs a token').default('127.0.0.1'),
    setting('--port <n>', 'the port; 0 takes a free one').argParser(portNumber).default(8420),
    setting('--token <secret>', 'asked of every request but health checks; prefer the variable'),
    setting('--with-workers', 'hold every role and the scheduler, even with DATABASE_URL'),
    ...grouped('Submitted work:', [
      ...questionOptions(),
      setting('--target <name>', 'the return to predict, where a request names none').choices(TARGETS),
      // Those with a variable are settings. The others describe one command's files.
      ...[...priceOptions(), ...inputOptions()].filter((option) => option.envVar),
      ...rateOptions(),
    ]),
    ...schedulerOptions(),
    ...workerOptions(),
  ]);
}

function portNumber(text: string): number {
  if (!/^\d{1,5}$/.test(text) || Number(text) > 65_535)
    throw new InvalidArgumentError('It must be a port, from 0 to 65535.');
  return Number(text);
}
