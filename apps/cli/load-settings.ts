import { existsSync } from 'node:fs';
import type { Command } from 'commander';
import { distance } from 'fastest-levenshtein';
import { InputError } from '../../core/errors.ts';
import { DEFAULT_CONFIG_FILE, readConfigFile } from './config-file.ts';
import { BORROWED_VARIABLES, flagVariables, isSwitch } from './variables.ts';

const PREFIX = /^TRIBUNAL_/i;
const ON = /^(1|true|yes|on)$/i;
const OFF = /^(0|false|no|off)$/i;

/** Fills the environment from the config file, and gives the line of each variable that it set. */
export function loadSettings(program: Command, env: NodeJS.ProcessEnv): Map<string, string> {
  const variables = flagVariables(program);
  const known = [...variables.map(({ name }) => name), ...Object.keys(BORROWED_VARIABLES)];
  const check = (name: string, place: string): void => {
    if (known.includes(name)) return;
    throw new InputError(`${name}, in ${place}, is not a setting; ${adviceOn(name, known, program)}.`);
  };
  for (const name of Object.keys(env))
    if (PREFIX.test(name) && name !== 'TRIBUNAL_CONFIG') check(name, 'the environment');

  const file = env.TRIBUNAL_CONFIG || (existsSync(DEFAULT_CONFIG_FILE) && DEFAULT_CONFIG_FILE);
  const written = file ? readConfigFile(file) : [];
  for (const { name, place } of written) check(name, place);
  const lines = new Map<string, string>();
  // The environment beats the file. Of two lines with one name, the later stands.
  for (const { name, value, place } of written.reverse()) {
    if (env[name] === undefined) lines.set(name, place);
    env[name] ??= value;
  }

  // Commander takes any variable that is set as given, even an empty one or `false` for a switch.
  for (const { name, option } of variables) {
    const value = env[name]?.trim();
    if (!value || (isSwitch(option) && OFF.test(value))) delete env[name];
    else if (isSwitch(option) && !ON.test(value))
      throw new InputError(
        `${name} is a switch; set it to true or false in ${lines.get(name) ?? 'the environment'}.`,
      );
  }
  return lines;
}

/** Commander sees only the environment, and would blame that for what the config file says. */
export function blameLines(command: Command, lines: Map<string, string>): void {
  const { outputError } = command.configureOutput();
  const placed = (words: string, name: string): string =>
    lines.has(name) ? `${name} in ${lines.get(name)}` : words;
  command.configureOutput({
    outputError: (message, write) =>
      outputError?.(message.replace(/(?:env|environment variable) '(\w+)'/g, placed), write),
  });
}

function adviceOn(name: string, known: string[], program: Command): string {
  const wanted = flagNameOf(name);
  const gapTo = (other: string): number => distance(wanted, flagNameOf(other));
  const gap = Math.min(...known.map(gapTo));
  const isFlag = program.commands.some(({ options }) => options.some((option) => option.name() === wanted));
  if (gap > 0 && isFlag) return `give --${wanted} on the command line`;
  const likely =
    gap <= Math.max(2, wanted.length / 3)
      ? known.filter((other) => gapTo(other) === gap)
      : known.filter((other) => `-${flagNameOf(other)}-`.includes(`-${wanted}-`));
  if (likely.length === 0) return 'remove it, or see docs/flags.md for those that exist';
  return `you may mean ${likely.join(' or ')}`;
}

function flagNameOf(variable: string): string {
  return variable.replaceAll('-', '_').replace(PREFIX, '').replaceAll('_', '-').toLowerCase();
}
