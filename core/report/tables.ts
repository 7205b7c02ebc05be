import { AGGREGATORS, type AggregatorMethod } from '../aggregator/aggregator.ts';
import { compact, entriesOf, groupBy } from '../collections.ts';
import type { MethodEstimate } from '../evaluation/estimate.ts';
import type { Evaluation, GroupResult, MethodTable } from '../evaluation/evaluation.ts';
import type { Regime } from '../evaluation/groups.ts';
import { SPLIT_PARTS } from '../evaluation/split.ts';
import type { Baseline, Method } from '../evaluation/trial.ts';
import { isBaselineAgent } from '../panel/agent-names.ts';
import { PAPER_AGENTS } from '../panel/panel.ts';
import { methodName, PART_NAMES, PATTERN_NAMES, regimeNames, toneName } from './names.ts';
import { accuracyRange, count, counted, figure, range, signedDecimal, signedFigure } from './numbers.ts';
import { printable } from './printable.ts';
import type { Finbert } from './run-facts.ts';

/** A table's words, whether a terminal or a page shows them. The first column names a row; the rest are figures. */
export interface Table {
  title: string;
  head: string[];
  rows: string[][];
  /** Among them, the reason for each figure that is missing. */
  notes: string[];
}

/** A table or a sentence, or null where there is nothing to show. */
export type ReportBlock = Table | string | null;

const MISSING = figure(null);

/** A table without its columns of n/a. If they were all its figures, its notes say why in its place. */
export function withoutBlanks(block: ReportBlock): ReportBlock {
  if (block === null || typeof block === 'string' || block.rows.length === 0) return block;
  const { title, head, rows, notes } = block;
  const isFilled = (_: string, column: number): boolean => rows.some((row) => row[column] !== MISSING);
  if (head.every(isFilled)) return block;
  const kept = rows.map((row) => row.filter(isFilled));
  if (kept.some(([, ...cells]) => cells.some((cell) => /\.\d/.test(cell))))
    return { title, head: head.filter(isFilled), rows: kept, notes };
  return printable([`${title}: nothing could be measured.`, ...notes].join(' '));
}

/** The tables of results as people are shown them. Test rows that all went one way measure no method. */
export function resultBlocks(evaluation: Evaluation, finbert?: Finbert): ReportBlock[] {
  const blocks = isMeasured(evaluation)
    ? resultTables(evaluation, finbert)
    : [whyUnmeasured(evaluation), ...subsampleTables(evaluation)];
  return blocks.map(withoutBlanks);
}

export function isMeasured({ split, reasons }: Evaluation): boolean {
  return split.test > 0 && !reasons.no_balanced_accuracy;
}

export function whyUnmeasured({ reasons }: Evaluation): string {
  return `Nothing was measured. ${reasons.no_balanced_accuracy ?? 'There are no test rows.'}`;
}

export function regimeNamesOf({ agents, methods, split }: Evaluation): Record<Regime, string> {
  const someSilent = (agents ?? PAPER_AGENTS).some((agent) => (methods[agent]?.n ?? 0) < split.test);
  return regimeNames(agents, someSilent);
}

export function splitTable({ split, periods }: Evaluation): Table {
  return {
    title: 'Rows with a return, split by its date',
    head: ['Part', 'Rows', 'Up', 'From', 'To'],
    rows: SPLIT_PARTS.map((part) => {
      const { up = 0, from = '', to = '' } = periods[part] ?? {};
      return [PART_NAMES[part], count(split[part]), count(up), from, to];
    }),
    notes: [],
  };
}

/** Tables 1 to 3, of which there are none without test rows, and the groups that a user asked for. */
export function resultTables(evaluation: Evaluation, finbert?: Finbert): Table[] {
  const { regimes, patterns, split, aggregator } = evaluation;
  if (split.test === 0) return subsampleTables(evaluation);
  const methods = compact<'majority_vote' | 'aggregator'>(['majority_vote', aggregator && 'aggregator']);
  const groupTable = (title: string, kind: string, groups: (GroupResult & { name: string })[]): Table => ({
    title,
    head: [kind, 'Test rows', ...methods.map((method) => methodName(method))],
    rows: groups.map((group) => [group.name, count(group.n), ...methods.map((each) => figure(group[each]))]),
    notes: groups.flatMap(({ name, reason }) => (reason ? `${name}: ${reason}` : [])),
  });
  const byRegime = entriesOf(regimes).map(([key, group]) => ({
    name: regimeNamesOf(evaluation)[key],
    ...group,
  }));
  const byPattern = entriesOf(patterns).map(([key, group]) => ({ name: PATTERN_NAMES[key], ...group }));
  return [
    ...methodTables(evaluation, finbert),
    groupTable('Table 2. Balanced accuracy by how far the agents agree', 'Regime', byRegime),
    groupTable('Table 3. Balanced accuracy by pattern of labels', 'Pattern', byPattern),
    ...subsampleTables(evaluation),
  ];
}

/** A count of rows, their balanced accuracy and its interval. */
export function findingCells({ n, balanced_accuracy, interval }: MethodEstimate): string[] {
  return [count(n), figure(balanced_accuracy), accuracyRange(interval)];
}

/** Each reason once, after the names of all that it holds for. */
export function reasonNotes(named: { name: string; reason: string | null }[]): string[] {
  return [...groupBy(named, ({ reason }) => reason)].flatMap(([reason, sharing]) =>
    reason ? `${sharing.map(({ name }) => name).join('; ')}: ${reason}` : [],
  );
}

export function subsampleTables({ groups }: Evaluation): Table[] {
  if (!groups) return [];
  const { by, results } = groups;
  const notesOn = (label: string, method: 'confidence_vote' | 'chosen_aggregator'): string[] =>
    reasonNotes(results.map(({ name, [method]: { reason } }) => ({ name, reason }))).map(
      (note) => `${label}, ${note}`,
    );
  return [
    {
      title: `Balanced accuracy by ${printable(by)}`,
      head: ['Group', 'Rows', 'Vote', '95% interval', 'Test rows', 'Aggregator', '95% interval'],
      rows: results.map((group) => [
        group.name,
        ...[group.confidence_vote, group.chosen_aggregator].flatMap(findingCells),
      ]),
      notes: [
        "The confidence vote is not fitted, so it is measured on all of a group's rows with a return. The aggregator is the chosen one, fitted once for all groups. The intervals of a column are widened for their number, so that all of them hold together 95% of the time.",
        ...notesOn('Vote', 'confidence_vote'),
        ...notesOn('Aggregator', 'chosen_aggregator'),
      ],
    },
  ];
}

/** The coefficients of each aggregator. */
export function coefficientTables(evaluation: Evaluation): Table[] {
  const { probability_aggregator: odds, combined_aggregator: combined, split } = evaluation;
  const notes: Record<AggregatorMethod, string> = {
    aggregator:
      'The features overlap (the counts follow from the labels), so no coefficient is the effect of its feature alone.',
    probability_aggregator: `It says up above a probability of ${figure(odds?.threshold)}. A signed confidence counts only where an agent's log-odds are unknown.`,
    combined_aggregator: `It says up above a probability of ${figure(combined?.threshold)}. Beside the voters it reads ${combined?.extras.join(', ')}; a missing value counts as the mean.`,
  };
  return AGGREGATORS.flatMap((method) => {
    if (!evaluation[method]) return [];
    const { c, intercept, coefficients, scaler } = evaluation[method];
    return {
      title: `${methodName(method)}: coefficients, fitted on ${counted(split.train, 'training row')}`,
      head: ['Feature', 'Coefficient', 'Mean', 'Scale'],
      rows: [
        ['intercept', signedDecimal(intercept), '', ''],
        ...Object.entries(coefficients).map(([feature, coefficient]) => [
          feature.replaceAll('_', ' '),
          signedDecimal(coefficient),
          scaler[feature]?.mean.toPrecision(3) ?? '',
          scaler[feature]?.scale.toPrecision(3) ?? '',
        ]),
      ],
      notes: [
        `C = ${c} did best on ${counted(split.dev, 'development row')}. A positive coefficient raises the log-odds of up; a feature with a mean is standardised first.`,
        notes[method],
      ],
    };
  });
}

/** Names each method that was measured on fewer rows than the votes, which have them all. */
export function fewerRowsNotes(estimates: [Method | Baseline, MethodEstimate][]): string[] {
  const all = Math.max(...estimates.map(([, { n }]) => n));
  return estimates
    .filter(([, { n }]) => n < all)
    .map(
      ([method, { n }]) =>
        `${methodName(method)}: measured on the ${counted(n, 'test row')} where it has a view.`,
    );
}

function baselineNotes({ differences }: Evaluation): string[] {
  return differences
    .filter(({ against, difference }) => isBaselineAgent(against) && difference !== null)
    .map(
      ({ method, against, n, difference, interval }) =>
        `The ${methodName(method).toLowerCase()}'s balanced accuracy less the ${against} agent's is ${signedFigure(difference)} on ${counted(n, 'test row')} (paired 95% interval ${range(interval, signedFigure)}).`,
    );
}

function methodTables(evaluation: Evaluation, finbert: Finbert | undefined): Table[] {
  const { methods, methods_on_finbert_rows: subset, reasons, split } = evaluation;
  const table = (title: string, metrics: MethodTable, notes: (string | null)[]): Table => ({
    title,
    head: ['Method', 'Accuracy', 'Macro F1', 'Balanced accuracy'],
    rows: entriesOf(metrics)
      .filter(([method]) => method !== 'probability_aggregator' && method !== 'combined_aggregator')
      .map(([method, row]) => [
        methodName(method, finbert),
        ...[row.accuracy, row.macro_f1, row.balanced_accuracy].map(figure),
      ]),
    notes: [...compact(notes), ...fewerRowsNotes(entriesOf(metrics))],
  });

  const whyLeftOut = finbert && 'missing' in finbert ? finbert.missing : reasons.no_finbert;
  const all = table(`Table 1. Each method on ${counted(split.test, 'test row')}`, methods, [
    reasons.no_balanced_accuracy,
    reasons.no_finbert && `${toneName(finbert)} is left out: ${whyLeftOut}`,
    reasons.no_aggregator && 'The aggregator is left out: none was trained.',
    ...baselineNotes(evaluation),
  ]);
  if (!subset?.finbert) return [all];
  const { n, balanced_accuracy } = subset.finbert;
  return [
    all,
    table(`Table 1b. Each method on the ${counted(n, 'test row')} with a tone label`, subset, [
      balanced_accuracy === null ? 'Both rises and falls are needed, but these rows are of one class.' : null,
    ]),
  ];
}
