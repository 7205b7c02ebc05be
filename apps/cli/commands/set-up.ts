import { writeFile } from 'node:fs/promises';
import { Command } from 'commander';
import { InputError, rootCauseOf } from '../../../core/errors.ts';
import { printable } from '../../../core/report/printable.ts';
import { QuestionSettings } from '../../runtime/settings/models.ts';
import { CheckSettings, type DoctorSettings, StoreSettings } from '../../runtime/settings/services.ts';
import { ProviderSettings, SourceSettings } from '../../runtime/settings/sources.ts';
import { DEFAULT_CONFIG_FILE } from '../config-file.ts';
import { modelOptions, optionsOf, withOptions } from '../options.ts';
import { printLine, tell } from '../output.ts';
import { inSession, withInterrupts } from '../session.ts';
import { configTemplate } from '../variables.ts';

const DOCTOR_HELP = `
It reads the same flags, variables and config file as the other commands. It migrates nothing and downloads
no weights, and each model server gets the probe calls of a run and one sample question. The exit code is 1 if a check fails.

Examples:
  tribunal doctor
  tribunal doctor --llm-url http://localhost:8000/v1 --edgar-contact "A Desk desk@example.com" --json`;

export function initCommand(program: Command): Command {
  return new Command('init')
    .summary('write a config file that lists every setting')
    .description(
      `Writes ${DEFAULT_CONFIG_FILE}, or the file that TRIBUNAL_CONFIG names, with every setting as a comment. Only you can read it, and it never replaces a file.`,
    )
    .action(async () => {
      const file = process.env.TRIBUNAL_CONFIG || DEFAULT_CONFIG_FILE;
      await writeFile(file, configTemplate(program), { flag: 'wx', mode: 0o600 }).catch((error) => {
        throw new InputError(
          error.code === 'EEXIST'
            ? `${file} already exists; edit it, or move it away first.`
            : `cannot write ${file} (${rootCauseOf(error)}); name another file in TRIBUNAL_CONFIG.`,
        );
      });
      await printLine(`Wrote ${file}. Edit it, then check it with \`tribunal doctor\`.`);
    });
}

export function doctorCommand(): Command {
  const command = new Command('doctor')
    .description('check the stores, models, device and data sources, and say how to fix each')
    .option('--json', 'print a JSON line for each check')
    .addHelpText('after', DOCTOR_HELP)
    .action(async (given: DoctorSettings & { json?: boolean }) => {
      const { runChecks } = await import('../../operations/doctor/doctor.ts');
      const counts = { ok: 0, skipped: 0, warning: 0, failed: 0 };
      await withInterrupts(async (lifetime) => {
        for await (const finding of runChecks(given, lifetime)) {
          counts[finding.status]++;
          const line = `${finding.status.padEnd('warning'.length)}  ${finding.check}: ${finding.detail}`;
          await printLine(given.json ? JSON.stringify(finding) : printable(line));
        }
        tell(`Checks passed: ${counts.ok}. Warnings: ${counts.warning}. Failed: ${counts.failed}.`);
      });
      process.exitCode = counts.failed === 0 ? 0 : 1;
      // A connection to a frozen server cannot be closed, and would keep the process alive.
      setTimeout(() => process.exit(), 1000).unref();
    });
  return withOptions(
    command,
    optionsOf(CheckSettings),
    modelOptions(),
    optionsOf(QuestionSettings, 'Questions:'),
    optionsOf(SourceSettings.extend(ProviderSettings.shape), 'Sources:', {
      fallbacks: { priceProvider: 'tiingo with a token, else none' },
    }),
    optionsOf(StoreSettings, 'Stores:'),
  );
}

export function migrateCommand(): Command {
  const command = new Command('migrate')
    .summary("bring the database's tables up to date")
    .description("Creates or upgrades the record's tables. `run` does the same when it starts.")
    .action((given: StoreSettings) => inSession(given, () => printLine('The database is up to date.')));
  return withOptions(command, optionsOf(StoreSettings));
}
