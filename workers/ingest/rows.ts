import type { Found, Source } from '../../core/disclosure/disclosure.ts';
import { keyOf } from '../tables/columns.ts';
import { attempt, readTable } from '../tables/read-table.ts';
import { type DisclosureRow, detailsIn } from './detail-columns.ts';
import { disclosureOf, type InputContext } from './details.ts';

// A closing or empty tag, or a declaration: prose has its own uses for `<` and `>`, as in `<Operator>`.
const MARKUP =
  /<\/(?:p|div|span|t[dhr]|table|[biua]|em|strong|font|li|h[1-6]|body|html|pre)>|<(?:br ?\/?|p|!doctype html)>/i;
const SPEAKER_KEYS = ['speaker', 'name'];
const SPEECH_KEYS = ['text', 'content', 'speech'];

/** The disclosures of a table that has one in each row. */
export async function* disclosuresInTable(path: string, context: InputContext): AsyncGenerator<Found> {
  for await (const row of readTable(path, context.table)) {
    if ('problem' in row) yield row;
    else {
      yield attempt(row, () => ({
        origin: row.origin,
        disclosure: disclosureOf(sourceOf(textIn(row)), detailsIn(row, context.flags), context),
      }));
    }
  }
}

export function sourceOf(body: string): Source {
  return { format: MARKUP.test(body) ? 'html' : 'text', body };
}

function textIn(row: DisclosureRow): string {
  const cell = row.cell('text');
  const text = Array.isArray(cell) ? cell.map((turn) => lineOf(turn, row)).join('\n') : row.text('text');
  if (!text?.trim()) throw row.error('text', 'is empty');
  return text;
}

/** Transcripts often come as a list of paragraphs, or of speakers' turns. */
function lineOf(turn: unknown, row: DisclosureRow): string {
  if (typeof turn === 'string') return turn;
  const fields = Object.entries(turn ?? {});
  const [speaker, speech] = [SPEAKER_KEYS, SPEECH_KEYS].map(
    (keys) => fields.find(([key, value]) => keys.includes(keyOf(key)) && typeof value === 'string')?.[1],
  );
  if (speech === undefined)
    throw row.error('text', 'is a list, but not of texts or of {speaker, text} turns');
  return speaker ? `${speaker}: ${speech}` : `${speech}`;
}
