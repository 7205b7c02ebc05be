import { Command } from 'commander';
import { aboutPackage } from '../runtime/package-file.ts';
import { aggregatorCommands } from './aggregators.ts';
import { backfillCommand } from './backfill.ts';
import { compareCommand } from './compare.ts';
import { doctorCommand } from './doctor.ts';
import { evaluateCommand } from './evaluate.ts';
import { exampleCommand } from './example.ts';
import { exportCommand } from './export.ts';
import { initCommand } from './init.ts';
import { inspectCommand } from './inspect.ts';
import { loadSettings } from './load-settings.ts';
import { migrateCommand } from './migrate.ts';
import { reportCommand } from './report.ts';
import { runCommand } from './run.ts';
import { schedulerCommand } from './scheduler.ts';
import { serveCommand } from './serve.ts';
import { statusCommand } from './status.ts';
import { steerCommands } from './steer.ts';
import { toneCommand } from './tone.ts';
import { trainCommand } from './train.ts';
import { workerCommand } from './worker.ts';

export function createProgram(): Command {
  const { version, description } = aboutPackage();
  const program = new Command('tribunal').version(version).description(description);

  // Each command file only declares its flags, and loads its work when called, so that --help is instant.
  const groups = {
    'Score:': [runCommand(), exampleCommand(), backfillCommand()],
    'Look, with no database:': [inspectCommand(), toneCommand(), evaluateCommand()],
    'Follow and steer:': [statusCommand(), ...steerCommands()],
    'Results and aggregators:': [
      reportCommand(),
      exportCommand(),
      compareCommand(),
      trainCommand(),
      ...aggregatorCommands(),
    ],
    'Operate:': [serveCommand(), workerCommand(), schedulerCommand()],
    'Set up:': [initCommand(program), doctorCommand(), migrateCommand()],
  };
  for (const [heading, commands] of Object.entries(groups))
    for (const command of commands) program.addCommand(command.helpGroup(heading));

  program.hook('preSubcommand', (_, command) => {
    if (command.name() !== 'init') loadSettings(program, process.env);
  });

  return program;
}
