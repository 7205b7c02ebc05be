import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { rowFiles } from '../../apps/operations/results/export-rows.ts';
import { writeWhole } from '../../apps/operations/results/write-results.ts';
import { evaluate } from '../../core/evaluation/evaluate.ts';
import { jsonLines, scratchFolder } from '../support/cli.ts';
import { runFacts, simulatedRows } from '../support/judged-rows.ts';

const READ = `
import json, sys, pandas
with pandas.read_stata(sys.argv[1], iterator=True) as reader:
    labels, table = reader.variable_labels(), reader.read()
dates = [labels[name] for name in table.select_dtypes('datetime')]
rows = table.rename(columns=labels).astype(object).where(table.notna().values, None).to_dict('records')
print(json.dumps({'dates': dates, 'rows': rows}, default=lambda time: time.isoformat()))`;

test.each(['predictions', 'judgments', 'unscored'])(
  'pandas reads %s.dta as the JSON Lines have it',
  async (table) => {
    const rows = simulatedRows(1200).map((row, at) => ({
      ...row,
      ...(at % 7 === 0 && { return: null, returnDate: null }),
      columns: {
        gvkey: '001004',
        'Größe (€)': `${at} 株`,
        'a b': '=1',
        a_b: '',
        if: 'ü'.repeat(at % 3 ? at : 0),
      },
    }));
    const [results, folder] = [{ facts: runFacts(), rows, study: evaluate(rows) }, scratchFolder()];
    await writeWhole(folder, rowFiles('stata', results));
    const printed = execFileSync(process.env.REFERENCE_PYTHON, ['-c', READ, join(folder, `${table}.dta`)], {
      maxBuffer: 2 ** 26,
    });
    const read = JSON.parse(printed);

    const asStataHasIt = ([name, cell]) => {
      if (cell === null || cell === '') return [name, expect.toBeOneOf([null, ''])];
      return [name, read.dates.includes(name) ? `${cell}T00:00:00`.slice(0, 19) : cell];
    };
    const lines = jsonLines([...rowFiles('jsonl', results)[`${table}.jsonl`]].join(''));
    expect(read.rows).toEqual(
      lines.map((line) => Object.fromEntries(Object.entries(line).map(asStataHasIt))),
    );
    if (table !== 'unscored')
      expect(read.dates).toEqual(expect.arrayContaining(['released_at', 'return_date']));
  },
);
