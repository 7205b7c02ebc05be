import type { Input } from '../aggregator/aggregator.ts';
import {
  type Comparison,
  type Evaluation,
  type FittedAggregator,
  METHODS,
  type MethodTable,
} from '../evaluation/evaluation.ts';
import { PATTERNS, REGIMES } from '../evaluation/groups.ts';
import { PARTS } from '../evaluation/split.ts';
import { methodName, PART_NAMES, PATTERN_NAMES, REGIME_NAMES, toneName } from './names.ts';
import { count, counted, figure, signedDecimal } from './numbers.ts';
import type { RunFacts } from './run-facts.ts';

type Finbert = RunFacts['finbert'];

/** A table's words, whether a terminal or a page shows them. The first column names a row; the rest are figures. */
export interface Table {
  title: string;
  head: string[];
  rows: string[][];
  /** Among them, the reason for each figure that is missing. */
  notes: string[];
}

export function splitTable({ split, periods }: Evaluation): Table {
  return {
    title: 'Rows with a return, split by its date',
    head: ['Part', 'Rows', 'Up', 'From', 'To'],
    rows: PARTS.map((part) => {
      const period = periods[part];
      return [
        PART_NAMES[part],
        count(split[part]),
        count(period?.up ?? 0),
        period?.from ?? '',
        period?.to ?? '',
      ];
    }),
    notes: [],
  };
}

/** Tables 1 to 3. There are none without test rows. */
export function resultTables(evaluation: Evaluation, finbert?: Finbert): Table[] {
  if (evaluation.split.test === 0) return [];
  const { regimes, patterns } = evaluation;
  return [
    ...methodTables(evaluation, finbert),
    comparisonTable(
      'Table 2. Balanced accuracy by how far the agents agree',
      'Regime',
      REGIMES.map((regime) => ({ name: REGIME_NAMES[regime], ...regimes[regime] })),
      evaluation,
    ),
    comparisonTable(
      'Table 3. Balanced accuracy by pattern of labels',
      'Pattern',
      PATTERNS.map((pattern) => ({ name: PATTERN_NAMES[pattern], ...patterns[pattern] })),
      evaluation,
    ),
  ];
}

/** The coefficients of both aggregators. */
export function coefficientTables({ aggregator, probability_aggregator: odds, split }: Evaluation): Table[] {
  if (!aggregator || !odds) return [];
  const table = (
    name: string,
    { c, intercept, coefficients, scaler }: FittedAggregator<never>,
    note: string,
  ): Table => ({
    title: `${name}: coefficients, fitted on ${counted(split.train, 'training row')}`,
    head: ['Feature', 'Coefficient', 'Mean', 'Scale'],
    rows: [
      ['intercept', signedDecimal(intercept), '', ''],
      ...(Object.keys(coefficients) as Input[]).map((feature) => [
        feature.replaceAll('_', ' '),
        signedDecimal(coefficients[feature] ?? 0),
        scaler[feature]?.mean.toPrecision(3) ?? '',
        scaler[feature]?.scale.toPrecision(3) ?? '',
      ]),
    ],
    notes: [
      `C = ${c} did best on ${counted(split.dev, 'development row')}. A positive coefficient raises the log-odds of up; a feature with a mean is standardised first.`,
      note,
    ],
  });
  return [
    table(
      methodName('aggregator'),
      aggregator,
      'The features overlap (the counts follow from the labels), so no coefficient is the effect of its feature alone.',
    ),
    table(
      methodName('probability_aggregator'),
      odds,
      `It says up above a probability of ${figure(odds.threshold)}. A signed confidence counts only where an agent's log-odds are unknown.`,
    ),
  ];
}

function methodTables(evaluation: Evaluation, finbert: Finbert | undefined): Table[] {
  const { methods, methods_on_finbert_rows: subset, reasons, split } = evaluation;
  const table = (title: string, metrics: MethodTable, notes: (string | null)[]): Table => ({
    title,
    head: ['Method', 'Accuracy', 'Macro F1', 'Balanced accuracy'],
    rows: METHODS.flatMap((method) => {
      const row = metrics[method];
      if (!row) return [];
      return [
        [methodName(method, finbert), ...[row.accuracy, row.macro_f1, row.balanced_accuracy].map(figure)],
      ];
    }),
    notes: notes.filter((note) => note !== null),
  });

  const whyLeftOut = finbert && 'missing' in finbert ? finbert.missing : reasons.no_finbert;
  const all = table(`Table 1. Each method on ${counted(split.test, 'test row')}`, methods, [
    reasons.no_balanced_accuracy,
    reasons.no_finbert && `${toneName(finbert)} is left out: ${whyLeftOut}`,
    reasons.no_aggregator && 'The aggregator is left out: none was trained.',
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

function comparisonTable(
  title: string,
  kind: string,
  groups: (Comparison & { name: string })[],
  { aggregator }: Evaluation,
): Table {
  const methods = aggregator ? (['majority_vote', 'aggregator'] as const) : (['majority_vote'] as const);
  return {
    title,
    head: [kind, 'Test rows', ...methods.map((method) => methodName(method))],
    rows: groups.map((group) => [
      group.name,
      count(group.n),
      ...methods.map((method) => figure(group[method])),
    ]),
    notes: groups.flatMap(({ name, reason }) => (reason ? [`${name}: ${reason}`] : [])),
  };
}
