#!/usr/bin/env node
import { readFileSync } from 'node:fs';
import { Command } from 'commander';
import { explain } from '../../core/errors.ts';
import { printable } from '../../core/report/printable.ts';
import { Interrupted } from '../runtime/lifetime.ts';
import { packageFile } from '../runtime/package-file.ts';
import { loadSettings } from './config-file.ts';
import { evaluateCommand } from './evaluate.ts';
import { exampleCommand } from './example.ts';
import { inspectCommand } from './inspect.ts';
import { migrateCommand } from './migrate.ts';
import { tell } from './output.ts';
import { runCommand } from './run.ts';
import { toneCommand } from './tone.ts';

const { version, description } = JSON.parse(readFileSync(packageFile('package.json'), 'utf8'));
const program = new Command('tribunal').version(version).description(description);

// Each command file only declares its flags, and loads its work when called, so that --help is instant.
const commands = [
  runCommand(),
  exampleCommand(),
  inspectCommand(),
  evaluateCommand(),
  toneCommand(),
  migrateCommand(),
];
for (const command of commands) program.addCommand(command);

try {
  loadSettings(program);
  await program.parseAsync();
} catch (error) {
  if (error instanceof Interrupted) tell(error.message);
  else tell(`error: ${printable(explain(error))}`);
  process.exitCode = error instanceof Interrupted ? error.exitCode : 1;
}
