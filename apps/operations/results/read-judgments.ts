import { isDeepStrictEqual } from 'node:util';
import { numberIn } from '../../../core/cell-numbers.ts';
import { compact, recordOf } from '../../../core/collections.ts';
import type { Problem } from '../../../core/disclosure/disclosure.ts';
import { InputError } from '../../../core/errors.ts';
import { evaluate } from '../../../core/evaluation/evaluate.ts';
import type { Evaluation } from '../../../core/evaluation/evaluation.ts';
import { checkFeatures } from '../../../core/evaluation/extras.ts';
import type { JudgedRow } from '../../../core/evaluation/scored-row.ts';
import { type Settings, settingsFrom } from '../../../core/evaluation/settings.ts';
import { type Agent, LABELS } from '../../../core/judgment/judgment.ts';
import { isBaselineAgent } from '../../../core/panel/agent-names.ts';
import { memberOf, PAPER_AGENTS } from '../../../core/panel/panel.ts';
import { INPUTS_COLUMN } from '../../../core/report/columns.ts';
import { count, counted } from '../../../core/report/numbers.ts';
import type { AgentKind } from '../../../core/setup.ts';
import { Columns } from '../../../workers/tables/columns.ts';
import { openTable } from '../../../workers/tables/open-table.ts';
import { attempt, readTable } from '../../../workers/tables/read-table.ts';
import { checkTableSettings, type TableSettings } from '../../../workers/tables/table-settings.ts';
import { type AnalysisOptions, settingsIn } from './analysis.ts';
import {
  columnsOf,
  extrasIn,
  inputsIn,
  type JudgmentRow,
  judgedRow,
  judgmentsTable,
  noteSettings,
} from './judgment-cells.ts';
import { type ColumnFlags, judgmentsPath, readColumns } from './read-columns.ts';
import { type Chosen, chooseRows } from './subsample.ts';

const PROBLEMS_SHOWN = 10;

/** All of the file or none of it: leaving out a bad row would move the split, and so every figure. */
export async function readJudgments(
  fileOrFolder: string,
  flags: TableSettings = {},
  alsoRequired: string[] = [],
): Promise<{ rows: JudgedRow[]; settings: Partial<Settings> }> {
  checkTableSettings(flags);
  const path = judgmentsPath(fileOrFolder);
  const first = await firstRowOf(path, flags);
  const inputs = inputsIn(first.get(INPUTS_COLUMN));
  const { voter: agents, baseline, measure } = agentsOfFile(first, inputs);
  const table = judgmentsTable([...agents, ...baseline], measure);
  const [columns, baselines] = [agents.map(columnsOf), baseline.map(columnsOf)];
  const readers = [...agents, ...baseline, ...measure, 'finbert'];
  const released = readers.map((reader): [string, string] => [reader, `${reader}_model_released`]);
  const rows: JudgedRow[] = [];
  const problems: Problem[] = [];
  const settings = { model_released: {}, dictionary_threshold: inputs && true };
  const lines = new Map<string, number>();
  const readRow = (row: JudgmentRow): JudgedRow => {
    noteSettings(row, released, settings);
    const judged = judgedRow(row, columns, baselines);
    if (rows[0] && !isDeepStrictEqual(judged.window, rows[0].window))
      throw row.error('target', "differs from the first row's; a file has one window");
    if (inputs) judged.extras = extrasIn(row, inputs);
    // Copies, as from joining files that overlap, would pass for more evidence.
    const { id, ticker, returnDate, judgments } = judged;
    const confidences = agents.map((agent) => memberOf(judgments, agent).confidence);
    const key = [id, ticker, returnDate, ...confidences].join();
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
class AnyAgentsColumns extends Columns<string> {
  override countNames(cells: unknown[]): number {
    return cells.filter((cell) => /^\w+_(label|confidence_source)$/.test(String(cell))).length;
  }
}

/** The file's headers, each with its first cell. */
async function firstRowOf(path: string, { encoding }: TableSettings): Promise<Map<string, unknown>> {
  let headers: unknown[] | undefined;
  let cells: unknown[] | undefined;
  try {
    const table = await openTable(path, new AnyAgentsColumns(judgmentsTable([...PAPER_AGENTS])), encoding);
    for await (const batch of table.rows()) {
      for (const row of batch) {
        if (cells || !('cells' in row)) continue;
        if (headers || row.keys) cells = row.cells;
        headers ??= row.keys ?? row.cells;
      }
      if (cells) break;
    }
  } catch {
    // Reading its rows fails in the same way, and says why.
  }
  return new Map(headers?.map((header, at) => [String(header).trim(), cells?.[at]]));
}

/** Those that have a `_confidence_source` column, in its order. A file that is not ours may name only some of the paper's. */
function agentsOfFile(first: Map<string, unknown>, inputs: string[] = []): Record<AgentKind, Agent[]> {
  const paper: Agent[] = [...PAPER_AGENTS];
  const headers = [...first.keys()];
  const named = headers.flatMap((header) => /^(\w+)_confidence_source$/.exec(header)?.[1] ?? []);
  const isWhole =
    named.length > 0 && (first.has(INPUTS_COLUMN) || named.some((agent) => !paper.includes(agent)));
  const agents: Record<AgentKind, Agent[]> = { voter: [], measure: [], baseline: [] };
  for (const agent of isWhole ? named : paper) {
    const labels = headers.filter((header) => header.startsWith(`${agent}_p_`));
    const hasOwnLabels = labels.length > 0 && !LABELS.some((label) => first.has(`${agent}_p_${label}`));
    if (isBaselineAgent(agent)) agents.baseline.push(agent);
    else agents[hasOwnLabels || inputs.includes(`${agent}_score`) ? 'measure' : 'voter'].push(agent);
  }
  return agents;
}

function describeProblems(problems: Problem[]): string {
  const lines = problems.slice(0, PROBLEMS_SHOWN).map(({ origin, problem }) => `${origin}: ${problem}`);
  if (problems.length === 1) return lines.join('');
  if (problems.length > lines.length) lines.push(`and ${count(problems.length - lines.length)} more`);
  return `${counted(problems.length, 'row')} cannot be read; correct or remove them:\n  ${lines.join('\n  ')}`;
}

/** The rows of a judgments file that `--where` leaves, with any features from its own columns or the controls. */
export async function chooseFileRows(
  path: string,
  flags: ColumnFlags,
  alsoRequired: string[] = [],
): Promise<Chosen<JudgedRow> & { settings: Partial<Settings>; notices: string[] }> {
  const { where, by, controls, controlsKey, controlsDate, feature } = flags;
  const { rows, settings } = await readJudgments(path, flags, alsoRequired);
  if ([where, by, controls, controlsKey, controlsDate, feature].every((flag) => flag === undefined))
    return { rows, settings, describe: () => ({}), notices: [] };
  const { columns, origins, notices } = await readColumns(path, flags);
  if (feature && rows.length > 0) {
    // The first row has every column, so that a feature which is none of them gets a suggestion.
    const named = columns.filter(([name]) => feature.includes(name));
    const own = origins.map((origin, at) => ({
      origin,
      columns: Object.fromEntries(
        (at === 0 ? columns : named).map(([name, cell]) => [name, String(cell(at) ?? '')]),
      ),
    }));
    await checkFeatures(feature, own, flags.decimal);
    for (const [at, row] of rows.entries())
      row.extras = { ...row.extras, ...recordOf(feature, (name) => numberIn(own[at]?.columns[name])) };
  }
  const { rows: places, describe } = chooseRows(flags, columns, [...rows.keys()]);
  if (where)
    notices.push('If the results played a part in choosing these rows, the verdict is exploratory too.');
  return { rows: places.map((at) => rows[at] as JudgedRow), settings, describe, notices };
}

/** Trains and evaluates from a judgments file. `remarks` say what a reader should know of its rows. */
export async function evaluateFile(
  path: string,
  options: ColumnFlags & AnalysisOptions,
): Promise<{ evaluation: Evaluation; remarks: string[] }> {
  const { rows, settings, describe, notices } = await chooseFileRows(path, options);
  const study = evaluate(rows, settingsFrom(settingsIn(options), settings));
  const evaluation = { ...study.evaluation, ...describe(study, rows) };
  const { scored, unlabelled } = evaluation.rows;
  const repeats = scored - new Set(rows.map((row) => row.id)).size;
  const { no_aggregator: untrainable } = evaluation.reasons;
  const remarks = [
    ...notices,
    unlabelled > 0 && `Left out for want of a return: ${counted(unlabelled, 'row')}.`,
    repeats > 0 &&
      `The file has ${counted(repeats, 'row')} with an earlier row's id; each counts as a disclosure.`,
    untrainable !== null && `No aggregator was trained. ${untrainable}`,
  ];
  return { evaluation, remarks: compact(remarks) };
}
