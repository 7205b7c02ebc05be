#!/usr/bin/env node
import { readFileSync } from 'node:fs';
import { Command } from 'commander';
import { explain } from '../../core/errors.ts';
import { printable } from '../../core/report/printable.ts';
import { Interrupted } from '../runtime/lifetime.ts';
import { packageFile } from '../runtime/package-file.ts';
import { aggregatorCommands } from './aggregators.ts';
import { backfillCommand } from './backfill.ts';
import { compareCommand } from './compare.ts';
import { loadSettings } from './config-file.ts';
import { doctorCommand } from './doctor.ts';
import { evaluateCommand } from './evaluate.ts';
import { exampleCommand } from './example.ts';
import { exportCommand } from './export.ts';
import { inspectCommand } from './inspect.ts';
import { migrateCommand } from './migrate.ts';
import { ReaderLeft, tell } from './output.ts';
import { reportCommand } from './report.ts';
import { runCommand } from './run.ts';
import { schedulerCommand } from './scheduler.ts';
import { serveCommand } from './serve.ts';
import { statusCommand } from './status.ts';
import { steerCommands } from './steer.ts';
import { toneCommand } from './tone.ts';
import { trainCommand } from './train.ts';
import { workerCommand } from './worker.ts';

const { version, description } = JSON.parse(readFileSync(packageFile('package.json'), 'utf8'));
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
  'Operate:': [serveCommand(), workerCommand(), schedulerCommand(), doctorCommand(), migrateCommand()],
};
for (const [heading, commands] of Object.entries(groups))
  for (const command of commands) program.addCommand(command.helpGroup(heading));

// A failed write reaches the command that made it, which then closes what it has open.
process.stdout.on('error', () => {});

try {
  loadSettings(program);
  await program.parseAsync();
} catch (error) {
  // A reader such as `head` leaves once it has seen enough.
  if (error instanceof ReaderLeft) process.exit(0);
  if (error instanceof Interrupted) tell(error.message);
  else tell(`error: ${printable(explain(error))}`);
  process.exitCode = error instanceof Interrupted ? error.exitCode : 1;
}
