import { InputError } from '../../../core/errors.ts';
import type { Dictionary } from '../../../core/evaluation/dictionary.ts';
import { attempt, readTable, type TableSpec } from '../../../workers/tables/read-table.ts';
import type { TableRow } from '../../../workers/tables/table-row.ts';

const SIDES = ['positive', 'negative'] as const;
type Side = (typeof SIDES)[number];
type Name = 'word' | 'category' | Side;

const WORDS: TableSpec<Name> = {
  columns: {
    word: ['word', 'term'],
    category: ['category', 'sentiment'],
    positive: ['positive'],
    negative: ['negative'],
  },
  required: ['word', ['category', ...SIDES]],
};

const LAYOUTS = 'give --dictionary a table of Word, Positive and Negative, or of word and category.';

/** Reads Loughran and McDonald's master dictionary, or a list with a row for each word and category. */
export async function readDictionary(path: string): Promise<Dictionary> {
  const dictionary = { positive: new Set<string>(), negative: new Set<string>() };
  for await (const row of readTable(path, WORDS)) {
    const read = 'problem' in row ? row : attempt(row, () => entryOf(row));
    if ('problem' in read) throw new InputError(`${read.origin}: ${read.problem}; ${LAYOUTS}`);
    if (read.word) for (const side of read.sides) dictionary[side].add(read.word);
  }
  const empty = SIDES.find((side) => dictionary[side].size === 0);
  if (empty) throw new InputError(`${path} has no ${empty} word; ${LAYOUTS}`);
  return dictionary;
}

/** The master dictionary holds the year in which a word joined a list, negated if the word has since left it. */
function entryOf(row: TableRow<Name>): { word: string | undefined; sides: Side[] } {
  const category = row.text('category')?.toLowerCase();
  return {
    word: row.text('word')?.toUpperCase(),
    sides: SIDES.filter((side) => category === side || (row.number(side) ?? 0) > 0),
  };
}
