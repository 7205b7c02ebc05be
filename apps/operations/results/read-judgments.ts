import { statSync } from 'node:fs';
import { join } from 'node:path';
import type { Problem } from '../../../core/disclosure/disclosure.ts';
import { InputError } from '../../../core/errors.ts';
import type { JudgedRow } from '../../../core/evaluation/scored-row.ts';
import type { Settings } from '../../../core/evaluation/settings.ts';
import { AGENTS } from '../../../core/judgment/judgment.ts';
import { count, counted } from '../../../core/report/numbers.ts';
import { attempt, readTable } from '../../../workers/tables/read-table.ts';
import { checkTableFlags, type TableFlags } from '../../../workers/tables/table-flags.ts';
import { JUDGMENTS, type JudgmentRow, judgedRow, noteSettings } from './judgment-cells.ts';

const PROBLEMS_SHOWN = 10;

/** All of the file or none of it: leaving out a bad row would move the split, and so every figure. */
export async function readJudgments(
  fileOrFolder: string,
  flags: TableFlags = {},
  alsoRequired: typeof JUDGMENTS.required = [],
): Promise<{ rows: JudgedRow[]; settings: Partial<Settings> }> {
  checkTableFlags(flags);
  const isFolder = statSync(fileOrFolder, { throwIfNoEntry: false })?.isDirectory();
  const path = isFolder ? join(fileOrFolder, 'judgments.csv') : fileOrFolder;
  const rows: JudgedRow[] = [];
  const problems: Problem[] = [];
  const settings = { model_released: {} };
  const lines = new Map<string, number>();
  const readRow = (row: JudgmentRow): JudgedRow => {
    noteSettings(row, settings);
    const judged = judgedRow(row);
    // Copies, as from joining files that overlap, would pass for more evidence.
    const { id, ticker, returnDate, judgments } = judged;
    const key = [id, ticker, returnDate, ...AGENTS.map((agent) => judgments[agent].confidence)].join();
    if (lines.has(key)) throw new InputError(`it repeats line ${lines.get(key)}`);
    lines.set(key, row.line);
    return judged;
  };
  const required = [...alsoRequired, ...JUDGMENTS.required];
  for await (const row of readTable(path, { ...JUDGMENTS, required, flags })) {
    const read = 'problem' in row ? row : attempt(row, () => readRow(row));
    if ('problem' in read) problems.push(read);
    else rows.push(read);
  }
  if (problems.length > 0) throw new InputError(describeProblems(problems));
  return { rows, settings };
}

function describeProblems(problems: Problem[]): string {
  const lines = problems.slice(0, PROBLEMS_SHOWN).map(({ origin, problem }) => `${origin}: ${problem}`);
  if (problems.length === 1) return lines.join('');
  if (problems.length > lines.length) lines.push(`and ${count(problems.length - lines.length)} more`);
  return [`${counted(problems.length, 'row')} cannot be read; correct or remove them:`, ...lines].join(
    '\n  ',
  );
}
