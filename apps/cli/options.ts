import { type Command, InvalidArgumentError, Option } from 'commander';
import { z } from 'zod';
import { USAGE, type Usage, wordsOf } from '../../core/setting.ts';
import { AgentSettings, FinbertSettings, LocalModelSettings } from '../runtime/settings/models.ts';

/** What one command has of its own. `defaults` are values, and `fallbacks` say in words what happens without one. */
interface Adjustments {
  defaults?: Record<string, unknown>;
  fallbacks?: Record<string, string | undefined>;
}

/** The flags of some settings, under a heading of --help or under none. */
export function optionsOf(settings: z.ZodObject, heading = '', own: Adjustments = {}): Option[] {
  return Object.entries(settings.shape).map(([key, schema]) => {
    const option = optionOf(key, schema, own);
    return heading ? option.helpGroup(heading) : option;
  });
}

function optionOf(key: string, schema: z.ZodType, { defaults, fallbacks }: Adjustments): Option {
  const { value, help, variable, conflicts = [], hidden = false, unsplit } = USAGE.get(schema) as Usage;
  const usual = defaults?.[key] ?? schema.parse(undefined);
  // A switch that is on by default is turned off by --no-NAME.
  const name = (usual === true ? 'no-' : '') + key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
  const description = fallbacks?.[key] ? `${help} (default: ${fallbacks[key]})` : help;
  const option = new Option(value ? `--${name} <${value}>` : `--${name}`, description);
  option.conflicts(conflicts).hideHelp(hidden);
  if (variable !== null) option.env(variable ?? `TRIBUNAL_${name.replaceAll('-', '_').toUpperCase()}`);
  if (!value) return option;

  option.default(usual, Array.isArray(usual) ? usual.join() : undefined);
  const kind = kindOf(schema);
  if (kind instanceof z.ZodEnum) return option.choices(kind.options as string[]);
  if (!(kind instanceof z.ZodArray)) return option.argParser((text) => parseText(schema, text));
  // A list that is given again is added to, but its default never is.
  let words: string[] = [];
  return option.argParser((text, earlier) => {
    words = [...(earlier === option.defaultValue ? [] : words), ...(unsplit ? [text] : wordsOf(text))];
    return checked(
      schema,
      words.map((word) => typed(kind.element, word)),
    );
  });
}

export function parseText<Schema extends z.ZodType>(schema: Schema, text: string): z.output<Schema> {
  return checked(schema, typed(schema, text));
}

function checked<Schema extends z.ZodType>(schema: Schema, value: unknown): z.output<Schema> {
  const { data, error } = schema.safeParse(value);
  if (error) throw new InvalidArgumentError(`It ${error.issues[0]?.message}.`);
  return data;
}

/** Text that is not a number is left for the schema to refuse. */
function typed(schema: z.core.$ZodType, text: string): string | number {
  return kindOf(schema) instanceof z.ZodNumber && text.trim() !== '' ? Number(text) : text;
}

/** What a schema takes, within its default and before its transforms. */
function kindOf(schema: z.core.$ZodType): z.core.$ZodType {
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodDefault) return kindOf(schema.unwrap());
  return schema instanceof z.ZodPipe ? kindOf(schema.in) : schema;
}

export function withOptions(command: Command, ...options: (Option | Option[])[]): Command {
  for (const option of options.flat()) command.addOption(option);
  return command;
}

export function tablesOption(): Option {
  return new Option('--tables', 'print the full tables before the summary');
}

export function modelOptions(): Option[] {
  return [
    ...optionsOf(AgentSettings, 'Agents:'),
    ...optionsOf(FinbertSettings.extend(LocalModelSettings.shape), 'Local models:'),
  ];
}
