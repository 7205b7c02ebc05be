import { type Command, InvalidArgumentError, Option } from 'commander';

/** A flag that can also be set as `TRIBUNAL_<FLAG>`, in the environment or the config file. */
export function setting(flags: string, description: string): Option {
  const option = new Option(flags, description);
  return option.env(`TRIBUNAL_${option.name().replaceAll('-', '_').toUpperCase()}`);
}

export function positiveInteger(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('It must be a whole number above 0.');
  return Number(text);
}

/** Puts options under a heading of --help. */
export function grouped(heading: string, options: Option[]): Option[] {
  return options.map((option) => option.helpGroup(heading));
}

export function withOptions(command: Command, options: Option[]): Command {
  for (const option of options) command.addOption(option);
  return command;
}
