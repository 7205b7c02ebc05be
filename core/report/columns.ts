import { type Aggregator, thresholdOf } from '../aggregator/aggregator.ts';
import { contributionsOf } from '../aggregator/contributions.ts';
import { type Prediction, predict } from '../aggregator/predict.ts';
import { CALL_PARTS } from '../disclosure/calls/parts.ts';
import type { OwnColumns } from '../disclosure/disclosure.ts';
import type { PartTones } from '../evaluation/dictionary.ts';
import type { Study } from '../evaluation/evaluate.ts';
import { type ScoredRow, type Served, whyUnlabelled } from '../evaluation/scored-row.ts';
import { DEFAULT_SETTINGS, type Settings } from '../evaluation/settings.ts';
import type { Measured, Panel } from '../judgment/judgment.ts';
import { knownOrNull } from '../market/abnormal-returns.ts';
import { windowColumnNames } from '../market/event-windows.ts';
import { TARGETS, type Target } from '../market/target.ts';
import { formatNewYork } from '../market/time.ts';
import {
  answerOf,
  ofKind,
  PAPER_ROSTER,
  type Panelist,
  type Roster,
  scoreOf,
  shownAnswer,
} from '../panel/roster.ts';
import { direction } from './names.ts';
import type { UnscoredRow } from './run-facts.ts';

export type CellValue = string | number | null;

/** A result file's column: its name, and its cell for a row. Where a user chose the name, its type too. */
export type Column<Row> = [name: string, cell: (row: Row) => CellValue, type?: 'text' | 'number'];

/** A scored row, with what only its files and pages show. */
export interface FullRow extends ScoredRow {
  /** The answers of the agents that do not vote. */
  others?: Panel<Measured>;
  finbertParts?: PartTones | null;
  dictionaryParts?: PartTones;
  cik?: number | null;
  columns?: OwnColumns | null;
}

export type Toned = Pick<FullRow, 'finbertTone' | 'finbertParts' | 'dictionaryTone' | 'dictionaryParts'>;

const FINBERT_TONE: Column<Toned> = ['finbert_tone', (row) => row.finbertTone];
const DICTIONARY_TONE: Column<Toned> = ['dictionary_tone', (row) => row.dictionaryTone ?? null];
const PART_TONES = (['dictionary', 'finbert'] as const).flatMap((reader) => {
  const field = `${reader}Parts` as const;
  return CALL_PARTS.map(
    (part): Column<Toned> => [`${reader}_tone_${part}`, (row) => row[field]?.[part] ?? null, 'number'],
  );
});
export const TONE_COLUMNS = [FINBERT_TONE, DICTIONARY_TONE, ...PART_TONES];

/** Lists, as JSON, the columns that the combined aggregator may read. It is empty for a run that has no such fit. */
export const INPUTS_COLUMN = 'combined_inputs';

type Forecast<Row> = (row: Row) => Pick<Served, 'aggregator'> & { sample: string | null };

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
} satisfies Record<string, (row: ScoredRow) => CellValue>;

export function rowColumns(...names: (keyof typeof CELLS)[]): Column<ScoredRow>[] {
  return names.map((name) => [name, CELLS[name]]);
}

/** What an aggregator, or else the vote, makes of a row, under the names that users read. */
export function forecastOf(
  aggregator: Aggregator | null,
  { judgments, extras }: ScoredRow,
): Pick<Prediction, 'probability' | 'method'> & { prediction: 'up' | 'down'; threshold: number | null } {
  const { probability, up, method } = predict(aggregator, judgments, extras);
  return { probability, prediction: direction(up), method, threshold: aggregator && thresholdOf(aggregator) };
}

export function forecastColumns<Row extends ScoredRow>(
  forecast: Forecast<Row>,
  ...names: (keyof ReturnType<typeof forecastOf>)[]
): Column<Row>[] {
  const cellsOf = oncePerRow((row: Row) => forecastOf(forecast(row).aggregator, row));
  return names.map((name) => [name, (row) => cellsOf(row)[name]]);
}

/** A row's cells are asked for in turn, and several share one calculation. */
function oncePerRow<Row, Value>(calculate: (row: Row) => Value): typeof calculate {
  let last: { row: Row; value: Value } | undefined;
  return (row) => {
    if (last?.row !== row) last = { row, value: calculate(row) };
    return last.value;
  };
}

/** The columns that `predictions.csv` and the pages' download both begin with. */
export function leadingColumns<Row extends ScoredRow>(
  roster: Roster,
  targetOf: (row: Row) => Target,
  forecast: Forecast<Row>,
): Column<Row>[] {
  return [
    ...rowColumns('id', 'ticker', 'released_at'),
    ...forecastColumns(forecast, 'probability', 'prediction', 'method'),
    ['target', targetOf],
    ['sample', (row) => forecast(row).sample],
    ...agentColumns(roster, 'label', 'confidence', 'rationale'),
    ...rowColumns('return_date', 'return', 'flags'),
    ...forecastColumns(forecast, 'threshold'),
  ];
}

/** What predicts each of a study's rows. One that a live run served keeps that prediction. */
export function forecastsOf(study: Study, rows: ScoredRow[]): Forecast<ScoredRow> {
  const samples = new Map(rows.map((row, at) => [row, study.samples[at]]));
  return (row) => row.served ?? { aggregator: study.aggregator, sample: samples.get(row) ?? null };
}

export function predictionColumns(
  target: Target,
  study: Study,
  roster: Roster = PAPER_ROSTER,
  rows: ScoredRow[] = [],
): Column<ScoredRow>[] {
  const forecast = forecastsOf(study, rows);
  const partsOf = oncePerRow((row: ScoredRow) =>
    contributionsOf(forecast(row).aggregator, row.judgments, row.extras),
  );
  const extras = new Set(rows.flatMap((row) => forecast(row).aggregator?.extras ?? []));
  return [
    ...leadingColumns(roster, () => target, forecast),
    ['baseline', (row) => partsOf(row).baseline],
    ...[...ofKind(roster, 'voter').map(({ agent }) => agent), ...extras].map(
      (name): Column<ScoredRow> => [`${name}_contribution`, (row) => partsOf(row)[name] ?? null, 'number'],
    ),
    ...agentColumns(roster, 'score'),
  ];
}

export function judgmentColumns(
  target: Target,
  settings: Settings = DEFAULT_SETTINGS,
  roster: Roster = PAPER_ROSTER,
): Column<FullRow>[] {
  return [
    ...rowColumns('id', 'return_date', 'return'),
    ...agentColumns(roster, 'label', 'confidence'),
    ['finbert_label', (row) => row.finbertLabel],
    FINBERT_TONE,
    ...agentColumns(roster, 'probabilities', 'confidence_source'),
    ...rowColumns('ticker', 'released_at', 'form', 'items'),
    ['target', () => target],
    ['unlabelled_reason', (row) => whyUnlabelled(row, target)],
    ...TARGETS.flatMap((each): Column<ScoredRow>[] => [
      [`${each}_date`, (row) => row.outcomes[each].date],
      [`${each}_return`, (row) => row.outcomes[each].value],
      [`${each}_benchmark`, (row) => row.outcomes[each].benchmark],
    ]),
    ['tokens_read', (row) => row.tokensRead],
    ['tokens_cut', (row) => row.tokensCut],
    ...rowColumns('flags'),
    ['own_return', (row) => (row.ownReturn ? 'yes' : 'no')],
    DICTIONARY_TONE,
    ['live_prediction', ({ live }) => (live ? direction(live.up) : null)],
    ['live_target', ({ live }) => live?.target ?? null],
    ['cost_bps', () => settings.cost_bps],
    ...[...roster.map(({ agent }) => agent), 'finbert'].map(
      (reader): Column<ScoredRow> => [
        `${reader}_model_released`,
        () => settings.model_released[reader] ?? null,
      ],
    ),
    ...agentColumns(roster, 'score'),
    ...PART_TONES,
    ['cik', ({ cik }) => cik?.toString() ?? null],
    ...ruleColumns(settings),
  ];
}

function ruleColumns({ dead_band, schedule }: Settings): Column<unknown>[] {
  const cells = { pre_open_at: null, poll_seconds: null, ...schedule };
  return [
    ['dead_band', () => dead_band ?? null, 'number'],
    ['pre_open_at', () => cells.pre_open_at, 'text'],
    ['poll_seconds', () => cells.poll_seconds, 'number'],
  ];
}

/** Rows that are studied together have the same windows, or none. */
export function windowColumns([first]: ScoredRow[]): Column<ScoredRow>[] {
  return windowColumnNames(first?.windows?.plan).map((name, at) => [
    name,
    (row) => knownOrNull(row.windows?.values[at]),
    'number',
  ]);
}

export const UNSCORED_COLUMNS: Column<UnscoredRow>[] = [
  ['id', (row) => row.id],
  ['origin', (row) => row.origin],
  ['state', (row) => row.state],
  ['reason', (row) => row.problem],
  ['ticker', (row) => row.ticker ?? null],
  ['date', (row) => row.date ?? null, 'text'],
];

type AgentField = 'label' | 'confidence' | 'rationale' | 'score' | 'probabilities' | 'confidence_source';

/** The cells are empty where an agent has no view, and where a row is of a panel without it. */
export function agentColumns(roster: Roster, ...fields: AgentField[]): Column<FullRow>[] {
  return roster.flatMap((panelist) => fields.flatMap((field) => fieldColumns(panelist, field)));
}

function fieldColumns(panelist: Panelist, field: AgentField): Column<FullRow>[] {
  const { agent, labels } = panelist;
  const name = `${agent}_${field}`;
  const shown = (row: FullRow): Measured | undefined => shownAnswer(panelist, answerOf(row, agent));
  switch (field) {
    case 'probabilities':
      return labels.map((label) => [
        `${agent}_p_${label}`,
        (row) => shown(row)?.probabilities[label] ?? null,
        'number',
      ]);
    case 'score':
      return [[name, (row) => scoreOf(panelist, answerOf(row, agent)), 'number']];
    case 'confidence_source':
      return [[name, (row) => answerOf(row, agent)?.confidenceSource ?? null, 'text']];
    default:
      return [[name, (row) => shown(row)?.[field] ?? null, field === 'confidence' ? 'number' : 'text']];
  }
}
