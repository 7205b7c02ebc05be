import { compact } from '../../../core/collections.ts';
import { exploratoryBlocks } from '../../../core/report/exploratory-blocks.ts';
import type { Results } from '../../../core/report/page/report.ts';
import { printable } from '../../../core/report/printable.ts';
import { incompleteStatement } from '../../../core/report/statements.ts';
import { coefficientTables, resultTables, splitTable, type Table } from '../../../core/report/tables.ts';
import {
  choiceStatement,
  EXPLORATORY,
  setupStatement,
  verdictDetails,
} from '../../../core/report/verdict-statements.ts';
import { driftTable } from '../../../core/report/window-statements.ts';

const LATEX_NAMES: Record<string, string> = {
  '\\': '\\textbackslash{}',
  '^': '\\textasciicircum{}',
  '~': '\\textasciitilde{}',
  '<': '\\textless{}',
  '>': '\\textgreater{}',
  '|': '\\textbar{}',
  // At the start of a row, these would be read as part of the line break before it.
  '[': '{[}',
  '*': '{*}',
};

export function markdownTables(results: Results): string {
  return render(results, markdown, ({ title, head, rows, notes }) => {
    const line = (cells: string[]): string => `| ${cells.map(markdown).join(' | ')} |`;
    const rule = `|---|${'---:|'.repeat(head.length - 1)}`;
    const grid = [line(head), rule, ...rows.map(line)].join('\n');
    return [`### ${markdown(title)}`, grid, ...notes.map(markdown)].join('\n\n');
  });
}

export const LATEX_NEEDS = '% Needs \\usepackage{booktabs}.';

export function latexTables(results: Results): string {
  return `${LATEX_NEEDS}\n\n${render(results, latex, latexTable)}`;
}

export function latexTable({ title, head, rows, notes }: Table): string {
  const line = (cells: string[]): string => `${cells.map(latex).join(' & ')} \\\\`;
  return [
    '\\begin{table}[htbp]',
    '\\centering\\small',
    // LaTeX numbers its tables itself.
    `\\caption{${latex(title.replace(/^Table \w+\. /, ''))}}`,
    `\\begin{tabular}{l${'r'.repeat(head.length - 1)}}`,
    '\\toprule',
    line(head),
    '\\midrule',
    ...rows.map(line),
    '\\bottomrule',
    '\\end{tabular}',
    ...notes.map((note) => `\\par\\smallskip{\\footnotesize ${latex(note)}\\par}`),
    '\\end{table}',
  ].join('\n');
}

/** The verdict, then the report's tables in its order, with the sentences that stand in for missing ones. */
function render(
  { facts, study: { evaluation }, drift }: Results,
  sentence: (text: string) => string,
  table: (table: Table) => string,
): string {
  const { finbert, incomplete, notices } = facts;
  const blocks = compact([
    evaluation.verdict.headline,
    ...verdictDetails(evaluation),
    setupStatement(facts),
    ...notices,
    incomplete && incompleteStatement(incomplete),
    EXPLORATORY,
    evaluation.rows.labelled > 0 && splitTable(evaluation),
    ...resultTables(evaluation, finbert),
    ...exploratoryBlocks(evaluation, finbert),
    drift && driftTable(drift),
    choiceStatement(evaluation),
    ...coefficientTables(evaluation),
  ]);
  return `${blocks.map((block) => (typeof block === 'string' ? sentence(block) : table(block))).join('\n\n')}\n`;
}

function oneLine(text: string): string {
  return printable(text).replace(/\s+/g, ' ').trim();
}

function markdown(text: string): string {
  return oneLine(text).replace(/[\\`*_[\]<>|&~$#]/g, '\\$&');
}

function latex(text: string): string {
  return oneLine(text)
    .replace(/[\\^~<>|[*{}$&#_%]/g, (character) => LATEX_NAMES[character] ?? `\\${character}`)
    .replace(/-(?=-)/g, '-{}')
    .replace(/(?<=^|[ (])-(?=\d)/g, '$$-$$');
}
