#!/usr/bin/env node
import { readFileSync } from 'node:fs';
import { Command } from 'commander';
import { rootCauseOf } from '../../core/errors.ts';
import { packageFile } from '../runtime/package-file.ts';

const { version, description } = JSON.parse(readFileSync(packageFile('package.json'), 'utf8'));
const program = new Command('tribunal').version(version).description(description);

// Each command file only declares its flags, and loads its work when called, so that --help is instant.
for (const name of ['run', 'inspect', 'evaluate', 'tone']) {
  try {
    const module = await import(`./${name}.js`);
    program.addCommand(module[`${name}Command`]());
  } catch {}
}

try {
  await program.parseAsync();
} catch (error) {
  process.stderr.write(`error: ${rootCauseOf(error)}\n`);
  process.exitCode = 1;
}
