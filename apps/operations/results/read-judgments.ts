import { statSync } from 'node:fs';
import { join } from 'node:path';
import type { Problem } from '../../../core/disclosure/disclosure.ts';
import { InputError } from '../../../core/errors.ts';
import { evaluate } from '../../../core/evaluation/evaluate.ts';
import type { Evaluation } from '../../../core/evaluation/evaluation.ts';
import type { JudgedRow } from '../../../core/evaluation/scored-row.ts';
import { type Settings, settingsFrom } from '../../../core/evaluation/settings.ts';
import type { Agent } from '../../../core/judgment/judgment.ts';
import { memberOf, PAPER_AGENTS } from '../../../core/panel/panel.ts';
import { count, counted } from '../../../core/report/numbers.ts';
import { Columns } from '../../../workers/tables/columns.ts';
import { openTable } from '../../../workers/tables/open-table.ts';
import { attempt, readTable } from '../../../workers/tables/read-table.ts';
import { checkTableSettings, type TableSettings } from '../../../workers/tables/table-settings.ts';
import { type AnalysisOptions, settingsIn } from './analysis.ts';
import { columnsOf, type JudgmentRow, judgedRow, judgmentsTable, noteSettings } from './judgment-cells.ts';

const PROBLEMS_SHOWN = 10;

/** All of the file or none of it: leaving out a bad row would move the split, and so every figure. */
export async function readJudgments(
  fileOrFolder: string,
  flags: TableSettings = {},
  alsoRequired: string[] = [],
): Promise<{ rows: JudgedRow[]; settings: Partial<Settings> }> {
  checkTableSettings(flags);
  const isFolder = statSync(fileOrFolder, { throwIfNoEntry: false })?.isDirectory();
  const path = isFolder ? join(fileOrFolder, 'judgments.csv') : fileOrFolder;
  const agents = await agentsOfFile(path, flags);
  const [table, columns] = [judgmentsTable(agents), agents.map(columnsOf)];
  const rows: JudgedRow[] = [];
  const problems: Problem[] = [];
  const settings = { model_released: {} };
  const lines = new Map<string, number>();
  const readRow = (row: JudgmentRow): JudgedRow => {
    noteSettings(row, columns, settings);
    const judged = judgedRow(row, columns);
    // Copies, as from joining files that overlap, would pass for more evidence.
    const { id, ticker, returnDate, judgments } = judged;
    const key = [
      id,
      ticker,
      returnDate,
      ...agents.map((agent) => memberOf(judgments, agent).confidence),
    ].join();
    if (lines.has(key)) throw new InputError(`it repeats line ${lines.get(key)}`);
    lines.set(key, row.line);
    return judged;
  };
  const required = [...alsoRequired, ...table.required];
  for await (const row of readTable(path, { ...table, required, flags })) {
    const read = 'problem' in row ? row : attempt(row, () => readRow(row));
    if ('problem' in read) problems.push(read);
    else rows.push(read);
  }
  if (problems.length > 0) throw new InputError(describeProblems(problems));
  return { rows, settings };
}

/** Knows the columns of any agent, since a file's agents are not known before its header is. */
class AgentColumns extends Columns<string> {
  override countNames(cells: unknown[]): number {
    return cells.filter((cell) => /^\w+_(label|confidence_source)$/.test(String(cell))).length;
  }
}

/** Those that have a `_confidence_source` column, in its order, if one is not the paper's. Else the paper's. */
async function agentsOfFile(path: string, { encoding }: TableSettings): Promise<Agent[]> {
  const paper: Agent[] = [...PAPER_AGENTS];
  try {
    for await (const batch of (
      await openTable(path, new AgentColumns(judgmentsTable(paper)), encoding)
    ).rows()) {
      const headings = batch.slice(0, 1).flatMap((row) => ('cells' in row ? (row.keys ?? row.cells) : []));
      const agents = headings.flatMap(
        (name) => (/^(\w+)_confidence_source$/.exec(String(name))?.[1] as Agent) ?? [],
      );
      if (headings.length > 0) return agents.every((agent) => paper.includes(agent)) ? paper : agents;
    }
  } catch {
    // Reading its rows fails in the same way, and says why.
  }
  return paper;
}

function describeProblems(problems: Problem[]): string {
  const lines = problems.slice(0, PROBLEMS_SHOWN).map(({ origin, problem }) => `${origin}: ${problem}`);
  if (problems.length === 1) return lines.join('');
  if (problems.length > lines.length) lines.push(`and ${count(problems.length - lines.length)} more`);
  return [`${counted(problems.length, 'row')} cannot be read; correct or remove them:`, ...lines].join(
    '\n  ',
  );
}

/** Trains and evaluates from a judgments file. `remarks` say what a reader should know of its rows. */
export async function evaluateFile(
  path: string,
  options: TableSettings & AnalysisOptions,
): Promise<{ evaluation: Evaluation; remarks: string[] }> {
  const { rows, settings } = await readJudgments(path, options);
  const { evaluation } = evaluate(rows, settingsFrom(settingsIn(options), settings));
  const { scored, unlabelled } = evaluation.rows;
  const repeats = scored - new Set(rows.map((row) => row.id)).size;
  const { no_aggregator: untrainable } = evaluation.reasons;
  const remarks = [
    unlabelled > 0 && `Left out for want of a return: ${counted(unlabelled, 'row')}.`,
    repeats > 0 &&
      `The file has ${counted(repeats, 'row')} with an earlier row's id; each counts as a disclosure.`,
    untrainable !== null && `No aggregator was trained. ${untrainable}`,
  ];
  return { evaluation, remarks: remarks.filter((remark) => remark !== false) };
}
