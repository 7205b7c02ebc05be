import { meansNoValue } from '../../core/cell-numbers.ts';
import {
  QUESTIONS_HEADING,
  QUESTIONS_PART,
  type Turn,
  turnLines,
} from '../../core/disclosure/calls/turns.ts';
import { InputError } from '../../core/errors.ts';
import { keyOf } from '../../core/header-key.ts';
import { quoted } from '../../core/quoted.ts';
import { COLUMNS, type DisclosureRow, LAST_PART, TEXT_PART } from './disclosure-headers.ts';

type Field = [name: string, value: unknown];

/** Within a turn these names can mean nothing else, as they could in a table's header. */
const TURN_KEYS = {
  speaker: [...COLUMNS.speaker, 'name'].map(keyOf),
  role: ['title', ...COLUMNS.role, 'position'].map(keyOf),
  firm: [...COLUMNS.firm, 'company', 'firm'].map(keyOf),
  part: [...COLUMNS.part, 'session'].map(keyOf),
  speech: ['text', 'content', 'speech', 'component text', 'utterance', 'paragraphs'].map(keyOf),
};
/** A string need not be closed, or one that was cut off would be scanned again from each quote in it. */
const PYTHON_TOKEN =
  /'[^'\\]*(?:\\.[^'\\]*)*'?|"[^"\\]*(?:\\.[^"\\]*)*"?|\b(?:None|nan|True|False)\b|\}\s+(?=\{)/g;

/** A row's text, which may be spread over several columns, and in each may be a list of paragraphs or turns. */
export function textIn(row: DisclosureRow): string {
  const parts = row.parts('text');
  const text = parts.length > 1 ? joined(inOrder(parts), row) : textOf(row.cell('text'), row);
  if (/\S/.test(text)) return text;
  if (parts.length === 1) throw row.error('text', 'is empty');
  const span = `${quoted(parts[0]?.[0])} to ${quoted(parts.at(-1)?.[0])}`;
  throw new InputError(
    `the columns ${span} hold no text; if another does, name it with --column text=HEADER`,
  );
}

/** Those with words. A column named for an item may hold only a 0 or 1, or a mark for no value. */
export function filledParts(parts: Field[]): Field[] {
  return parts.filter(([, value]) =>
    typeof value === 'string'
      ? /\p{L}/u.test(value) && !meansNoValue(value.trim()) && !/^(?:true|false)$/i.test(value)
      : typeof value === 'object' && value !== null,
  );
}

/** Writers of JSON often sort keys as text, which puts item 10 before item 2. Columns that a user named keep their order. */
function inOrder(parts: Field[]): Field[] {
  if (!parts.every(([name]) => TEXT_PART.test(keyOf(name)))) return parts;
  const isLast = (name: string): number => Number(LAST_PART.test(keyOf(name)));
  return parts.toSorted(([a], [b]) => isLast(a) - isLast(b) || a.localeCompare(b, 'en', { numeric: true }));
}

function joined(parts: Field[], row: DisclosureRow): string {
  const texts = filledParts(parts).map(([name, value]) => {
    const text = textOf(value, row);
    const lacksHeading = text && QUESTIONS_PART.test(name) && !QUESTIONS_PART.test(text);
    return lacksHeading ? `${QUESTIONS_HEADING}\n${text}` : text;
  });
  return texts.join('\n');
}

function textOf(cell: unknown, row: DisclosureRow): string {
  const value = typeof cell === 'string' ? (listIn(cell, row) ?? cell.trim()) : cell;
  if (Array.isArray(value)) return turnLines(value.map((turn) => turnOf(turn, row))).join('\n');
  if (value === null || Number.isNaN(value)) return '';
  if (typeof value !== 'object') return String(value);
  const parts = Object.entries(value).filter(([name]) => TEXT_PART.test(keyOf(name)) || /^\d/.test(name));
  if (parts.length === 0)
    throw row.error('text', "is an object, but not of a form's items or a call's parts");
  return joined(inOrder(parts), row);
}

function turnOf(turn: unknown, row: DisclosureRow): Turn {
  if (typeof turn === 'string') return { speech: turn };
  const fields = new Map(Object.entries(turn ?? {}).map(([key, value]) => [keyOf(key), value]));
  const [speaker, role, firm, part, speech] = Object.values(TURN_KEYS).map((keys) =>
    keys.map((key) => wordsOf(fields.get(key))).find((words) => words !== undefined),
  );
  if (speech === undefined && !TURN_KEYS.speech.some((key) => fields.get(key) === null)) {
    throw row.error('text', 'is a list, but not of texts or of {speaker, text} turns');
  }
  return { speaker, role, firm, part, speech: speech ?? '' };
}

function wordsOf(value: unknown): string | undefined {
  const paragraphs = [value].flat();
  return paragraphs.every((it) => typeof it === 'string') ? paragraphs.join('\n') : undefined;
}

/** A list that was saved into a CSV file's cell, as JSON or as Python prints it. */
function listIn(cell: string, row: DisclosureRow): unknown[] | null {
  if (!/^\s*\[\s*\{?\s*["']/.test(cell)) return null;
  try {
    return JSON.parse(cell.replace(PYTHON_TOKEN, asJson));
  } catch {
    if (/^\s*\[\s*\{/.test(cell)) throw row.error('text', 'is a list of turns that is cut off or damaged');
    return null;
  }
}

function asJson(token: string): string {
  if (token.startsWith('}')) return '},';
  if (!/^["']/.test(token)) return 'null';
  const escapes: Record<string, string> = { '"': '\\"', "\\'": "'", '\\x': '\\u00' };
  return `"${token.slice(1, -1).replace(/\\.|"/g, (piece) => escapes[piece] ?? piece)}"`;
}
