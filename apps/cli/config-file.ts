import { existsSync } from 'node:fs';
import type { Command } from 'commander';
import { InputError, rootCauseOf } from '../../core/errors.ts';

const DEFAULT_FILE = 'tribunal.env';
const OFF = /^(0|false|no|off)$/i;

/** Fills the environment from the config file. A flag beats the environment, which beats the file. */
export function loadSettings(program: Command): void {
  const file = process.env.TRIBUNAL_CONFIG || (existsSync(DEFAULT_FILE) && DEFAULT_FILE);
  try {
    if (file) process.loadEnvFile(file);
  } catch (error) {
    throw new InputError(
      `cannot read the config file ${file} (${rootCauseOf(error)}); check TRIBUNAL_CONFIG.`,
    );
  }
  // Commander takes any variable that is set as given, even an empty one or `false` for a switch.
  for (const option of program.commands.flatMap((command) => command.options)) {
    const value = option.envVar && process.env[option.envVar];
    const isSwitch = !option.required && !option.optional;
    if (value === '' || (isSwitch && OFF.test(value ?? ''))) delete process.env[option.envVar as string];
  }
}
