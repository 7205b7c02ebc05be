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

export function positiveNumber(text: string): number {
  if (!(Number(text) > 0 && Number.isFinite(Number(text))))
    throw new InvalidArgumentError('It must be a number above 0.');
  return Number(text);
}

export function isoDate(text: string): string {
  const time = Date.parse(`${text}T00:00:00Z`);
  if (Number.isNaN(time) || new Date(time).toISOString().slice(0, 10) !== text)
    throw new InvalidArgumentError('It must be a date, written like 2024-05-02.');
  return text;
}

/** For a flag that takes a list with commas or spaces, and may be given again. */
export function listOf<Item>(parse: (text: string) => Item): (text: string) => Item[] {
  return (text) => {
    const items = text.split(/[\s,;]+/).filter(Boolean);
    if (items.length === 0) throw new InvalidArgumentError('It must name at least one.');
    return items.map(parse);
  };
}
