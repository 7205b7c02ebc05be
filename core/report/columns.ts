import { type Aggregator, thresholdOf } from '../aggregator/aggregator.ts';
import { contributionsOf } from '../aggregator/contributions.ts';
import { type Prediction, predict } from '../aggregator/predict.ts';
import type { Study } from '../evaluation/evaluate.ts';
import type { ScoredRow, Served } from '../evaluation/scored-row.ts';
import { DEFAULT_SETTINGS, type Settings } from '../evaluation/settings.ts';
import { type Agent, LABELS } from '../judgment/judgment.ts';
import { TARGETS, type Target } from '../market/target.ts';
import { formatNewYork } from '../market/time.ts';
import { memberOf, PAPER_AGENTS } from '../panel/panel.ts';
import { direction } from './names.ts';
import type { UnscoredRow } from './run-facts.ts';

type Cell = string | number | null;

/** A result file's column: its name, and its cell for the row at an index. */
export type Column<Row> = [name: string, cell: (row: Row, at: number) => Cell];

type Forecast<Row> = (row: Row, at: number) => Pick<Served, 'aggregator'> & { sample: string | null };

/** The cells that several tables share, so that a name means one thing in all of them. */
const CELLS = {
  id: (row) => row.id,
  ticker: (row) => row.ticker,
  released_at: (row) => formatNewYork(row.releasedAt),
  return_date: (row) => row.returnDate,
  return: (row) => row.return,
  flags: (row) => row.flags.join(' '),
  form: (row) => row.form,
  items: (row) => row.items.join(' '),
} satisfies Record<string, (row: ScoredRow) => Cell>;

export function rowColumns(...names: (keyof typeof CELLS)[]): Column<ScoredRow>[] {
  return names.map((name) => [name, CELLS[name]]);
}

/** What an aggregator, or else the vote, makes of a row, under the names that users read. */
export function forecastOf(
  aggregator: Aggregator | null,
  { judgments }: ScoredRow,
): Pick<Prediction, 'probability' | 'method'> & { prediction: 'up' | 'down'; threshold: number | null } {
  const { probability, up, method } = predict(aggregator, judgments);
  return { probability, prediction: direction(up), method, threshold: aggregator && thresholdOf(aggregator) };
}

export function forecastColumns<Row extends ScoredRow>(
  forecast: Forecast<Row>,
  ...names: (keyof ReturnType<typeof forecastOf>)[]
): Column<Row>[] {
  const cellsOf = oncePerRow((row: Row, at) => forecastOf(forecast(row, at).aggregator, row));
  return names.map((name) => [name, (row, at) => cellsOf(row, at)[name]]);
}

/** A row's cells are asked for in turn, and several share one calculation. */
function oncePerRow<Row, Value>(calculate: (row: Row, at: number) => Value): typeof calculate {
  let last: { row: Row; value: Value } | undefined;
  return (row, at) => {
    if (last?.row !== row) last = { row, value: calculate(row, at) };
    return last.value;
  };
}

/** The columns that `predictions.csv` and the download of verdicts both begin with. */
export function leadingColumns<Row extends ScoredRow>(
  agents: Agent[],
  targetOf: (row: Row) => Target,
  forecast: Forecast<Row>,
): Column<Row>[] {
  return [
    ...rowColumns('id', 'ticker', 'released_at'),
    ...forecastColumns(forecast, 'probability', 'prediction', 'method'),
    ['target', targetOf],
    ['sample', (row, at) => forecast(row, at).sample],
    ...agentColumns(agents, 'label', 'confidence', 'rationale'),
    ...rowColumns('return_date', 'return', 'flags'),
    ...forecastColumns(forecast, 'threshold'),
  ];
}

export function predictionColumns(
  target: Target,
  study: Study,
  agents: Agent[] = [...PAPER_AGENTS],
): Column<ScoredRow>[] {
  const forecast: Forecast<ScoredRow> = (row, at) =>
    row.served ?? { aggregator: study.aggregator, sample: study.samples[at] ?? null };
  const partsOf = oncePerRow((row: ScoredRow, at) =>
    contributionsOf(forecast(row, at).aggregator, row.judgments),
  );
  return [
    ...leadingColumns(agents, () => target, forecast),
    ['baseline', (row, at) => partsOf(row, at).baseline],
    ...agents.map(
      (agent): Column<ScoredRow> => [`${agent}_contribution`, (row, at) => memberOf(partsOf(row, at), agent)],
    ),
  ];
}

export function judgmentColumns(
  target: Target,
  settings: Settings = DEFAULT_SETTINGS,
  agents: Agent[] = [...PAPER_AGENTS],
): Column<ScoredRow>[] {
  return [
    ...rowColumns('id', 'return_date', 'return'),
    ...agentColumns(agents, 'label', 'confidence'),
    ['finbert_label', (row) => row.finbertLabel],
    ['finbert_tone', (row) => row.finbertTone],
    ...agents.flatMap((agent): Column<ScoredRow>[] => [
      ...LABELS.map(
        (label): Column<ScoredRow> => [
          `${agent}_p_${label}`,
          (row) => memberOf(row.judgments, agent).probabilities[label],
        ],
      ),
      [`${agent}_confidence_source`, (row) => memberOf(row.judgments, agent).confidenceSource],
    ]),
    ...rowColumns('ticker', 'released_at', 'form', 'items'),
    ['target', () => target],
    ['unlabelled_reason', (row) => row.outcomes[target].reason],
    ...TARGETS.flatMap((each): Column<ScoredRow>[] => [
      [`${each}_date`, (row) => row.outcomes[each].date],
      [`${each}_return`, (row) => row.outcomes[each].value],
      [`${each}_benchmark`, (row) => row.outcomes[each].benchmark],
    ]),
    ['tokens_read', (row) => row.tokensRead],
    ['tokens_cut', (row) => row.tokensCut],
    ...rowColumns('flags'),
    ['own_return', (row) => (row.ownReturn ? 'yes' : 'no')],
    ['dictionary_tone', (row) => row.dictionaryTone ?? null],
    ['live_prediction', ({ live }) => (live ? direction(live.up) : null)],
    ['live_target', ({ live }) => live?.target ?? null],
    ['cost_bps', () => settings.cost_bps],
    ...[...agents, 'finbert' as const].map(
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

/** Live runs that are listed together may not all have the same agents. */
export function agentColumns(
  agents: Agent[],
  ...fields: ('label' | 'confidence' | 'rationale')[]
): Column<ScoredRow>[] {
  return agents.flatMap((agent) =>
    fields.map(
      (field): Column<ScoredRow> => [`${agent}_${field}`, (row) => row.judgments[agent]?.[field] ?? null],
    ),
  );
}
