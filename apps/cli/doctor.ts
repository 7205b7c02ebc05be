import { Command } from 'commander';
import type { FinbertFlags } from '../worker/finbert-model.ts';
import { type AgentFlags, type QuestionFlags, questionOptions } from './agent-flags.ts';
import { positiveNumber } from './flag-values.ts';
import type { LocalModelFlags } from './local-model-flags.ts';
import { modelOptions } from './model-flags.ts';
import { grouped, setting, withOptions } from './setting.ts';
import { type ProviderFlags, providerOption, type SourceFlags, sourceOptions } from './source-flags.ts';
import { type StoreFlags, storeOptions } from './store-flags.ts';

export interface DoctorFlags
  extends StoreFlags,
    AgentFlags,
    QuestionFlags,
    LocalModelFlags,
    FinbertFlags,
    SourceFlags,
    ProviderFlags {
  checkTimeout: number;
  json?: boolean;
}

const EXAMPLES = `
It reads the same flags, variables and config file as the other commands. It migrates nothing and downloads
no weights, and each model server gets the probe calls of a run and one sample question. The exit code is 1 if a check fails.

Examples:
  tribunal doctor
  tribunal doctor --llm-url http://localhost:8000/v1 --edgar-contact "A Desk desk@example.com" --json`;

export function doctorCommand(): Command {
  const command = new Command('doctor')
    .description('check the stores, models, device and data sources, and say how to fix each')
    .option('--json', 'print a JSON line for each check')
    .addOption(
      setting('--check-timeout <seconds>', 'how long one check may take')
        .argParser(positiveNumber)
        .default(120),
    )
    .addHelpText('after', EXAMPLES)
    .action(async (flags: DoctorFlags) => {
      const { printChecks } = await import('../operations/doctor/doctor.ts');
      process.exitCode = (await printChecks(flags)) ? 0 : 1;
      // A connection to a frozen server cannot be closed, and would keep the process alive.
      setTimeout(() => process.exit(), 1000).unref();
    });
  return withOptions(command, [
    ...modelOptions(),
    ...grouped('Questions:', questionOptions()),
    ...grouped('Sources:', [...sourceOptions(), providerOption('tiingo with a token, else none')]),
    ...grouped('Stores:', storeOptions()),
  ]);
}
