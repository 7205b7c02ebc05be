import { isUtf8 } from 'node:buffer';
import { InputError } from '../../../core/errors.ts';
import { hashOf } from '../../../core/hash.ts';
import { withNamedColumns } from '../../../workers/tables/columns.ts';
import { causeOf, extensionOf, readBytes, readText } from '../../../workers/tables/file-content.ts';
import { attempt, readTable } from '../../../workers/tables/read-table.ts';
import { checkTableSettings } from '../../../workers/tables/table-settings.ts';
import type { ToneOptions } from './documents.ts';

export interface LabelledText {
  origin: string;
  text: string;
  label: string;
}

type ReadOptions = Pick<ToneOptions, 'encoding' | 'column'>;

const COLUMNS = { text: ['text', 'sentence', 'headline'], label: ['label', 'sentiment'] };
const PHRASE_LABEL = /@ *([\p{L}\p{N}_ -]{1,60})$/u;
const LAYOUTS = 'give a table of text and label, or a .txt file of sentence@label lines.';

/** All of the rows or none: leaving out a bad one would change every figure. */
export async function readLabelled(paths: string[], options: ReadOptions): Promise<LabelledText[]> {
  checkTableSettings(options);
  const files: LabelledText[][] = [];
  for (const path of paths) files.push((await phraseRows(path, options)) ?? (await tableRows(path, options)));
  return files.flat();
}

/** By a hash of each row's place, since labelled files often come sorted by label. */
export function sampleOf(rows: LabelledText[], size: number): LabelledText[] {
  const drawn = rows.map((row, at) => ({ row, key: hashOf(String(at)) }));
  return drawn
    .sort((a, b) => (a.key < b.key ? -1 : 1))
    .slice(0, size)
    .map(({ row }) => row);
}

/** Financial PhraseBank's layout. Null for a file in any other. */
async function phraseRows(path: string, options: ReadOptions): Promise<LabelledText[] | null> {
  if (extensionOf(path) !== 'txt') return null;
  const lines = (await phraseText(path, options)).split('\n').map((line) => line.trim());
  if (!PHRASE_LABEL.test(lines.find(Boolean) ?? '')) return null;
  return lines.flatMap((line, at) => {
    if (line === '') return [];
    const origin = `${path}:${at + 1}`;
    const found = PHRASE_LABEL.exec(line);
    if (!found?.index)
      throw new InputError(`${origin}: it is not a sentence, then @ and a label; ${LAYOUTS}`);
    return [{ origin, text: line.slice(0, found.index), label: found[1] as string }];
  });
}

/** PhraseBank is published in ISO-8859-1, and often saved again in UTF-8. */
async function phraseText(path: string, { encoding }: ReadOptions): Promise<string> {
  try {
    return await readText(path, {
      encoding: encoding ?? (isUtf8(await readBytes(path)) ? 'utf-8' : 'iso-8859-1'),
    });
  } catch (error) {
    throw new InputError(`${path}: ${causeOf(error)}; ${LAYOUTS}`);
  }
}

async function tableRows(path: string, options: ReadOptions): Promise<LabelledText[]> {
  const spec = withNamedColumns(
    { columns: COLUMNS, required: ['text', 'label'], columnFlag: '--column' },
    options.column,
  );
  const rows: LabelledText[] = [];
  for await (const row of readTable(path, { ...spec, flags: options })) {
    const read =
      'problem' in row
        ? row
        : attempt(row, () => {
            const [text, label] = [row.text('text'), row.text('label')];
            if (text === null || label === null)
              throw row.error(text === null ? 'text' : 'label', 'is missing');
            // pandas writes a column of ratings as 1.0, 2.0 if it has a blank.
            return { origin: row.origin, text, label: label.replace(/^(\d+)[.,]0+$/, '$1') };
          });
    if ('problem' in read) throw new InputError(`${read.origin}: ${read.problem}; ${LAYOUTS}`);
    rows.push(read);
  }
  return rows;
}
