import type { Problem } from '../../core/disclosure/disclosure.ts';
import { InputError } from '../../core/errors.ts';
import type { JudgedRow } from '../../core/evaluation/scored-row.ts';
import {
  AGENTS,
  type Agent,
  byAgent,
  LABEL_SIGNS,
  LABELS,
  type Label,
} from '../../core/judgment/judgment.ts';
import { count, counted } from '../../core/report/numbers.ts';
import { meansNoValue } from '../../workers/tables/numbers.ts';
import { attempt, readTable, type TableSpec } from '../../workers/tables/read-table.ts';
import { checkTableFlags, type TableFlags } from '../../workers/tables/table-flags.ts';
import type { TableRow } from '../../workers/tables/table-row.ts';

const PROBLEMS_SHOWN = 10;

type Name = 'id' | 'return_date' | 'return' | 'finbert_label' | `${Agent}_${'label' | 'confidence'}`;
type Row = TableRow<Name>;

const CONFIDENCES = AGENTS.map((agent) => `${agent}_confidence` as const);
const REQUIRED: Name[] = [
  'return_date',
  'return',
  ...AGENTS.map((agent) => `${agent}_label` as const),
  ...CONFIDENCES,
];
const NAMES: Name[] = ['id', ...REQUIRED, 'finbert_label'];

const JUDGMENTS: TableSpec<Name> = {
  columns: Object.fromEntries(NAMES.map((name) => [name, [name]])) as Record<Name, Name[]>,
  required: REQUIRED,
  numbers: ['return', ...CONFIDENCES],
  dates: ['return_date'],
};

/** All of the file or none of it: leaving out a bad row would move the split, and so every figure. */
export async function readJudgments(path: string, flags: TableFlags = {}): Promise<JudgedRow[]> {
  checkTableFlags(flags);
  const rows: JudgedRow[] = [];
  const problems: Problem[] = [];
  for await (const row of readTable(path, { ...JUDGMENTS, flags })) {
    const read = 'problem' in row ? row : attempt(row, () => judgedRow(row));
    if ('problem' in read) problems.push(read);
    else rows.push(read);
  }
  if (problems.length > 0) throw new InputError(describeProblems(problems));
  return rows;
}

function judgedRow(row: Row): JudgedRow {
  const value = row.number('return');
  const returnDate = row.date('return_date');
  if (value !== null && returnDate === null)
    throw row.error('return_date', 'is missing, but the row has a return');
  return {
    id: idOf(row),
    returnDate,
    return: value,
    judgments: byAgent((agent) => ({
      label: labelIn(row, `${agent}_label`) ?? missing(row, `${agent}_label`),
      confidence: confidenceIn(row, `${agent}_confidence`),
    })),
    finbertLabel: labelIn(row, 'finbert_label'),
  };
}

/** Result files put an apostrophe before an id that a spreadsheet would take for a formula. */
function idOf(row: Row): string {
  return row.text('id')?.replace(/^'(?=[-=+@－＝＋＠])/, '') ?? `line ${row.line}`;
}

function labelIn(row: Row, name: Name): Label | null {
  const text = row.text(name)?.normalize('NFKC').toLowerCase() ?? '';
  if (meansNoValue(text)) return null;
  const sign = /^\W?\d/.test(text) ? row.number(name) : null;
  const label = LABELS.find((label) => label === text.replace(/\.$/, '') || LABEL_SIGNS[label] === sign);
  if (!label) throw row.error(name, 'is not a label; write positive, neutral or negative, or 1, 0 or -1');
  return label;
}

function confidenceIn(row: Row, name: Name): number {
  const confidence = row.number(name) ?? missing(row, name);
  if (confidence < 0 || confidence > 1) throw row.error(name, 'is not between 0 and 1');
  return confidence;
}

function missing(row: Row, name: Name): never {
  throw row.error(name, 'is missing; every row needs a label and a confidence from each agent');
}

function describeProblems(problems: Problem[]): string {
  const lines = problems.slice(0, PROBLEMS_SHOWN).map(({ origin, problem }) => `${origin}: ${problem}`);
  if (problems.length === 1) return lines.join('');
  if (problems.length > lines.length) lines.push(`and ${count(problems.length - lines.length)} more`);
  return [`${counted(problems.length, 'row')} cannot be read; correct or remove them:`, ...lines].join(
    '\n  ',
  );
}
