import { type Command, Option } from 'commander';

/** A flag that can also be set as `TRIBUNAL_<FLAG>`, in the environment or the config file. */
export function setting(flags: string, description: string): Option {
  const option = new Option(flags, description);
  return option.env(`TRIBUNAL_${option.name().replaceAll('-', '_').toUpperCase()}`);
}

/** Puts options under a heading of --help. */
export function grouped(heading: string, options: Option[]): Option[] {
  return options.map((option) => option.helpGroup(heading));
}

export function withOptions(command: Command, options: Option[]): Command {
  for (const option of options) command.addOption(option);
  return command;
}
