import { z } from 'zod';
import { type Content, html, type Markup } from '../../../core/report/page/html.ts';
import { USAGE, wordsOf } from '../../../core/setting.ts';
import { fieldLabelOf, forCallers } from '../advice.ts';
import { field, select, sentence } from './parts.ts';

type Shape = Record<string, z.ZodType>;

/** What a schema does not say of its field. */
export interface FieldLook {
  label?: string;
  hint?: Content;
  /** What an empty field means. */
  empty?: string;
  /** Names for the values of a choice; for a text, values to suggest. */
  choices?: Record<string, string>;
  attributes?: Markup;
}

function typeOf(schema: z.ZodType): z.ZodType {
  return schema instanceof z.ZodOptional || schema instanceof z.ZodDefault
    ? typeOf(schema.unwrap() as z.ZodType)
    : schema;
}

/** The control that suits a field of a request. Its hint is the schema's description. */
export function schemaField(name: string, schema: z.ZodType, look: FieldLook = {}): Markup {
  const { label = fieldLabelOf(name), empty = '', choices, attributes = null } = look;
  const hint = look.hint ?? (schema.description && sentence(forCallers(schema.description)));
  const type = typeOf(schema);
  if (type instanceof z.ZodEnum || type instanceof z.ZodBoolean) {
    const values = type instanceof z.ZodEnum ? (type.options as string[]) : ['true'];
    const named = values.map((value): [string, string] => [value, choices?.[value] ?? value]);
    return field(name, label, select(name, [['', empty], ...named]), hint);
  }
  const kind =
    type instanceof z.ZodNumber
      ? html`type="number" min="0" step="any"`
      : type instanceof z.ZodISODate
        ? html`type="date"`
        : html`spellcheck="false"`;
  const suggestions = Object.entries(choices ?? {}).map(
    ([value, text]) => html`<option value="${value}">${text}</option>`,
  );
  const list = choices ? html` list="${name}-list"` : null;
  const input = html`<input id="${name}" name="${name}" ${kind} placeholder="${empty}"${list} ${attributes}>${list && html`<datalist id="${name}-list">${suggestions}</datalist>`}`;
  return field(name, label, input, hint);
}

/** A form sends only text. This gives each value the type that its schema takes, and leaves the checking to that. */
export function typedValues(values: Record<string, string>, shape: Shape): Record<string, unknown> {
  const typed = (text: string, schema: z.ZodType): unknown => {
    const type = typeOf(schema);
    if (type instanceof z.ZodNumber) return Number(text);
    if (type instanceof z.ZodBoolean) return text === 'true';
    if (!(type instanceof z.ZodArray)) return text;
    return USAGE.get(schema)?.unsplit ? commaList(text) : wordsOf(text);
  };
  const given = Object.entries(values).flatMap(([name, text]) =>
    Object.hasOwn(shape, name) ? [[name, typed(text, shape[name] as z.ZodType)]] : [],
  );
  return Object.fromEntries(given);
}

/** For items that may hold spaces. */
export function commaList(text: string): string[] {
  return text.split(/\s*[,;]\s*/).filter(Boolean);
}
