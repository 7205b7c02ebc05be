import { z } from 'zod';

/** What a user needs to know of a setting, beside the values and the default that its schema gives. */
export interface Usage {
  /** What --help calls its value. A switch has none. */
  value: string;
  help: string;
  /** Its variable, if that is not `TRIBUNAL_<FLAG>`. Null for none. */
  variable?: string | null;
  conflicts?: string[];
  hidden?: boolean;
  /** Each flag gives one item of the list, which may then hold commas and spaces. */
  unsplit?: boolean;
}

type Extras = Omit<Usage, 'value' | 'help'>;

export const USAGE = z.registry<Usage>();

/** One setting. Its key in an object schema names its flag and its variable: `llmUrl` is `--llm-url`. */
export function setting<Schema extends z.ZodType>(
  value: string,
  help: string,
  schema: Schema,
  extras: Extras = {},
): Schema {
  const own = schema.clone();
  USAGE.add(own, { value, help, ...extras });
  return own;
}

/** A setting that belongs to one command's own work, and so has no variable. */
export function argument<Schema extends z.ZodType>(
  value: string,
  help: string,
  schema: Schema,
  extras: Extras = {},
): Schema {
  return setting(value, help, schema, { ...extras, variable: null });
}

// Each message follows a field's name in the API, and "It" on the command line.
export const Text = z.string().optional();
export const Switch = z.boolean().optional();
export const Count = z.int('must be a whole number above 0').positive();
export const Amount = z.number('must be a number above 0').positive();
export const Day = z.iso
  .date('must be a date, written like 2024-05-02')
  .refine((day) => day >= '1900', 'must be after 1899');

export function listOf<Item extends z.ZodType>(item: Item): z.ZodArray<Item> {
  return z.array(item).min(1, 'must name at least one');
}

export function wordsOf(list: string): string[] {
  return list.split(/[\s,;]+/).filter(Boolean);
}
