#!/usr/bin/env node
import { readFileSync } from 'node:fs';
import { Command } from 'commander';
import { explain } from '../../core/errors.ts';
import { printable } from '../../core/report/printable.ts';
import { Interrupted } from '../runtime/lifetime.ts';
import { packageFile } from '../runtime/package-file.ts';
import { loadSettings } from './config-file.ts';
import { tell } from './output.ts';

const { version, description } = JSON.parse(readFileSync(packageFile('package.json'), 'utf8'));
const program = new Command('tribunal').version(version).description(description);

// Each command file only declares its flags, and loads its work when called, so that --help is instant.
for (const name of ['run', 'example', 'inspect', 'evaluate', 'tone', 'migrate']) {
  try {
    const module = await import(`./${name}.js`);
    program.addCommand(module[`${name}Command`]());
  } catch {}
}

try {
  loadSettings(program);
  await program.parseAsync();
} catch (error) {
  if (error instanceof Interrupted) tell(error.message);
  else tell(`error: ${printable(explain(error))}`);
  process.exitCode = error instanceof Interrupted ? error.exitCode : 1;
}
