import { type Aggregator, thresholdOf } from '../aggregator/aggregator.ts';
import { type Contributions, contributionsOf } from '../aggregator/contributions.ts';
import { predict } from '../aggregator/predict.ts';
import type { Study } from '../evaluation/evaluate.ts';
import type { ScoredRow } from '../evaluation/scored-row.ts';
import { DEFAULT_SETTINGS, READERS, type Settings } from '../evaluation/settings.ts';
import { AGENTS, LABELS } from '../judgment/judgment.ts';
import { TARGETS, type Target } from '../market/target.ts';
import { formatNewYork } from '../market/time.ts';
import { direction } from './names.ts';
import type { UnscoredRow } from './run-facts.ts';

type Cell = string | number | null;

/** A result file's column: its name, and its cell for the row at an index. */
export type Column<Row> = [name: string, cell: (row: Row, at: number) => Cell];

const ID: Column<ScoredRow> = ['id', (row) => row.id];
const RELEASE: Column<ScoredRow>[] = [
  ['ticker', (row) => row.ticker],
  ['released_at', (row) => formatNewYork(row.releasedAt)],
];
const RETURN: Column<ScoredRow>[] = [
  ['return_date', (row) => row.returnDate],
  ['return', (row) => row.return],
];
const FLAGS: Column<ScoredRow> = ['flags', (row) => row.flags.join(' ')];

export function predictionColumns(target: Target, study: Study): Column<ScoredRow>[] {
  const aggregatorOf = (row: ScoredRow): Aggregator | null => (row.served ?? study).aggregator;
  // A row's cells are asked for in turn, and four of them share this.
  let last: { row: ScoredRow; parts: Contributions } | undefined;
  const partsOf = (row: ScoredRow): Contributions => {
    if (last?.row !== row) last = { row, parts: contributionsOf(aggregatorOf(row), row.judgments) };
    return last.parts;
  };
  return [
    ID,
    ...RELEASE,
    ...forecastColumns(aggregatorOf),
    ['target', () => target],
    ['sample', (row, at) => row.served?.sample ?? study.samples[at] ?? null],
    ...agentColumns('label', 'confidence', 'rationale'),
    ...RETURN,
    FLAGS,
    thresholdColumn(aggregatorOf),
    ['baseline', (row) => partsOf(row).baseline],
    ...AGENTS.map((agent): Column<ScoredRow> => [`${agent}_contribution`, (row) => partsOf(row)[agent]]),
  ];
}

export function forecastColumns<Row extends ScoredRow>(
  aggregatorOf: (row: Row) => Aggregator | null,
): Column<Row>[] {
  return [
    ['probability', (row) => predict(aggregatorOf(row), row.judgments).probability],
    ['prediction', (row) => direction(predict(aggregatorOf(row), row.judgments).up)],
    ['method', (row) => predict(aggregatorOf(row), row.judgments).method],
  ];
}

export function thresholdColumn<Row>(aggregatorOf: (row: Row) => Aggregator | null): Column<Row> {
  return [
    'threshold',
    (row) => {
      const aggregator = aggregatorOf(row);
      return aggregator && thresholdOf(aggregator);
    },
  ];
}

export function judgmentColumns(target: Target, settings: Settings = DEFAULT_SETTINGS): Column<ScoredRow>[] {
  return [
    ID,
    ...RETURN,
    ...agentColumns('label', 'confidence'),
    ['finbert_label', (row) => row.finbertLabel],
    ['finbert_tone', (row) => row.finbertTone],
    ...AGENTS.flatMap((agent): Column<ScoredRow>[] => [
      ...LABELS.map(
        (label): Column<ScoredRow> => [
          `${agent}_p_${label}`,
          (row) => row.judgments[agent].probabilities[label],
        ],
      ),
      [`${agent}_confidence_source`, (row) => row.judgments[agent].confidenceSource],
    ]),
    ...RELEASE,
    ['form', (row) => row.form],
    ['items', (row) => row.items.join(' ')],
    ['target', () => target],
    ['unlabelled_reason', (row) => row.outcomes[target].reason],
    ...TARGETS.flatMap((each): Column<ScoredRow>[] => [
      [`${each}_date`, (row) => row.outcomes[each].date],
      [`${each}_return`, (row) => row.outcomes[each].value],
      [`${each}_benchmark`, (row) => row.outcomes[each].benchmark],
    ]),
    ['tokens_read', (row) => row.tokensRead],
    ['tokens_cut', (row) => row.tokensCut],
    FLAGS,
    ['own_return', (row) => (row.ownReturn ? 'yes' : 'no')],
    ['dictionary_tone', (row) => row.dictionaryTone ?? null],
    ['live_prediction', ({ live }) => (live ? direction(live.up) : null)],
    ['live_target', ({ live }) => live?.target ?? null],
    ['cost_bps', () => settings.cost_bps],
    ...READERS.map(
      (reader): Column<ScoredRow> => [
        `${reader}_model_released`,
        () => settings.model_released[reader] ?? null,
      ],
    ),
  ];
}

export const UNSCORED_COLUMNS: Column<UnscoredRow>[] = [
  ['id', (row) => row.id],
  ['origin', (row) => row.origin],
  ['state', (row) => row.state],
  ['reason', (row) => row.problem],
];

export function agentColumns(...fields: ('label' | 'confidence' | 'rationale')[]): Column<ScoredRow>[] {
  return AGENTS.flatMap((agent) =>
    fields.map((field): Column<ScoredRow> => [`${agent}_${field}`, (row) => row.judgments[agent][field]]),
  );
}
