import { z } from 'zod';
import type { Extras } from '../../../core/aggregator/aggregator.ts';
import { meansNoValue, numberIn } from '../../../core/cell-numbers.ts';
import type { Flag } from '../../../core/disclosure/disclosure.ts';
import { InputError } from '../../../core/errors.ts';
import { whyNoNumber } from '../../../core/evaluation/extras.ts';
import type { JudgedRow } from '../../../core/evaluation/scored-row.ts';
import { MAX_COST_BPS, type Reader, type Settings } from '../../../core/evaluation/settings.ts';
import { type Agent, LABEL_SIGNS, LABELS, type Label } from '../../../core/judgment/judgment.ts';
import { isInCalendar } from '../../../core/market/calendar.ts';
import { windowNamed } from '../../../core/market/event-windows.ts';
import { type DayTarget, type Outcome, TARGETS } from '../../../core/market/target.ts';
import { absentJudgment } from '../../../core/panel/roster.ts';
import { INPUTS_COLUMN } from '../../../core/report/columns.ts';
import { MAX_DEAD_BAND } from '../../../core/trading/rules.ts';
import type { TableSpec } from '../../../workers/tables/read-table.ts';
import type { TableRow } from '../../../workers/tables/table-row.ts';

const WITH_ZONE = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)$/;
/** A spreadsheet rewrites 08:45 as 8:45:00 AM. */
const BEFORE_NOON = /^0?(\d:[0-5]\d)(?::00)?(?: ?AM)?$/i;

const named = (owners: readonly string[], ...fields: string[]): string[] =>
  owners.flatMap((owner) => fields.map((field) => `${owner}_${field}`));

export type JudgmentRow = TableRow<string>;

/** `agents` are those with the usual labels. Of a measure, only the score is read, as one of the inputs. */
export function judgmentsTable(agents: Agent[], measures: Agent[] = []): TableSpec<string> {
  const readers = [...agents, ...measures, 'finbert'];
  const numbers = [
    'return',
    'dictionary_tone',
    'cost_bps',
    ...named(agents, 'confidence', 'p_positive', 'p_neutral', 'p_negative'),
    ...named(TARGETS, 'return', 'benchmark'),
  ];
  const dates = ['return_date', ...named(TARGETS, 'date'), ...named(readers, 'model_released')];
  const words = [
    ...['id', 'ticker', 'target', 'own_return', 'live_prediction', 'live_target', INPUTS_COLUMN],
    ...['released_at', 'form', 'flags', 'dead_band', 'pre_open_at', 'poll_seconds'],
    ...named(readers, 'label'),
    ...named(agents, 'confidence_source'),
  ];
  const columns = Object.fromEntries([...numbers, ...dates, ...words].map((name) => [name, [name]]));
  const required = ['return_date', 'return', ...named(agents, 'label'), ...named(agents, 'confidence')];
  return { columns, required, numbers, dates, readsOthers: true };
}

/** Made once for a file: a name that is put together for every cell has to be hashed for every cell. */
export function columnsOf(agent: Agent): AgentColumns {
  return {
    agent,
    label: `${agent}_label`,
    confidence: `${agent}_confidence`,
    positive: `${agent}_p_positive`,
    neutral: `${agent}_p_neutral`,
    negative: `${agent}_p_negative`,
    source: `${agent}_confidence_source`,
  };
}

type AgentColumns = { agent: Agent } & Record<'label' | 'confidence' | Label | 'source', string>;

const TARGET_COLUMNS = TARGETS.map((target) => ({
  target,
  date: `${target}_date` as const,
  value: `${target}_return` as const,
  benchmark: `${target}_benchmark` as const,
}));

export function judgedRow(row: JudgmentRow, agents: AgentColumns[], baselines: AgentColumns[]): JudgedRow {
  const { date, value } = returnIn(row, 'return_date', 'return');
  const ownReturn = choiceIn(row, 'own_return', ['yes', 'no']) === 'yes';
  const outcomes: JudgedRow['outcomes'] = {};
  for (const columns of TARGET_COLUMNS) {
    if (!row.has(columns.value)) continue;
    const own = returnIn(row, columns.date, columns.value);
    if ((own.value ?? 0) < -1 && !ownReturn)
      throw row.error(columns.value, 'is below -1; write a fall of 2% as -0.02 or -2%');
    outcomes[columns.target] = { date: own.date, value: own.value, benchmark: row.number(columns.benchmark) };
  }
  return {
    id: unescaped(row.text('id')) ?? `line ${row.line}`,
    ticker: unescaped(row.text('ticker')),
    returnDate: date,
    return: value,
    window: windowIn(row, date),
    judgments: Object.fromEntries(agents.map((columns) => [columns.agent, judgmentIn(row, columns)])),
    ...(baselines.length > 0 && {
      baselines: Object.fromEntries(baselines.map(({ agent, label }) => [agent, labelIn(row, label)])),
    }),
    finbertLabel: labelIn(row, 'finbert_label'),
    dictionaryTone: row.number('dictionary_tone'),
    outcomes,
    ownReturn,
    live: liveIn(row),
    ...releaseIn(row),
  };
}

/** Adds a row's settings to the file's. They stand on every row, so that they survive any filter. */
export function noteSettings(
  row: JudgmentRow,
  released: [Reader, string][],
  settings: Partial<Settings> & Pick<Settings, 'model_released'>,
): void {
  const agreed = <Value>(
    name: string,
    earlier: Value | undefined,
    value: Value | null,
  ): Value | undefined => {
    if (earlier !== undefined && value !== null && value !== earlier)
      throw row.error(name, `differs from an earlier row's ${earlier}; a file has one value`);
    return value ?? earlier;
  };
  settings.cost_bps = agreed('cost_bps', settings.cost_bps, numberUpTo(MAX_COST_BPS, row, 'cost_bps'));
  noteRules(row, settings);
  for (const [reader, name] of released)
    settings.model_released[reader] = agreed(name, settings.model_released[reader], row.date(name));
}

/** The names in a cell of the column of inputs. Undefined if it is empty. */
export function inputsIn(cell: unknown): string[] | undefined {
  if (typeof cell !== 'string' || meansNoValue(cell.trim())) return undefined;
  try {
    return z.array(z.string()).parse(JSON.parse(cell));
  } catch {
    throw new InputError(`${INPUTS_COLUMN} must list columns like ["finbert_tone","size"], or be empty.`);
  }
}

/** The user chose these names, so they are matched exactly. */
export function extrasIn(row: JudgmentRow, names: string[]): Extras {
  const cells = new Map(row.others([]).map(([header, cell]) => [unescaped(header), cell]));
  const extraIn = (name: string): number | null => {
    if (!cells.has(name))
      throw new InputError(`there is no column "${name}", which the combined aggregator reads`);
    const text = String(cells.get(name) ?? '');
    const problem = whyNoNumber(name, text);
    if (problem) throw new InputError(problem);
    return numberIn(text);
  };
  return Object.fromEntries(names.map((name) => [name, extraIn(name)]));
}

function returnIn(row: JudgmentRow, dateName: string, name: string): Pick<Outcome, 'date' | 'value'> {
  const [value, date] = [row.number(name), row.date(dateName)];
  if (value !== null && date === null) throw row.error(dateName, 'is missing, but the row has a return');
  return { date, value };
}

/** Of a target such as `car_2_20`. Any other target is a day's return. */
function windowIn(row: JudgmentRow, date: string | null): JudgedRow['window'] {
  const target = String(row.cell('target')).trim().toLowerCase();
  if (!target.startsWith('car_')) return undefined;
  const window = windowNamed(target);
  if (!window) throw row.error('target', 'is not a window such as car_2_20 or car_m5_m1');
  if (date !== null && !isInCalendar(date))
    throw row.error('return_date', "is outside the trading calendar, by which a window's days are counted");
  return window;
}

function judgmentIn(row: JudgmentRow, columns: AgentColumns): JudgedRow['judgments'][Agent] {
  const { label, confidence, positive, neutral, negative } = columns;
  if (row.cell(columns.source) === 'absent') return absentJudgment();
  return {
    label: labelIn(row, label) ?? missing(row, label),
    confidence: numberUpTo(1, row, confidence) ?? missing(row, confidence),
    probabilities: {
      positive: numberUpTo(1, row, positive),
      neutral: numberUpTo(1, row, neutral),
      negative: numberUpTo(1, row, negative),
    },
  };
}

function liveIn(row: JudgmentRow): JudgedRow['live'] {
  const prediction = choiceIn(row, 'live_prediction', ['up', 'down']);
  if (prediction === null) return null;
  const target = choiceIn<DayTarget>(row, 'live_target', TARGETS);
  if (target === null) throw row.error('live_target', 'is missing, but the row has a live prediction');
  return { up: prediction === 'up', target };
}

/** Result files put an apostrophe before text that a spreadsheet would take for a formula. */
export function unescaped(text: string | null): string | null {
  return text?.replace(/^'(?=[-=+@－＝＋＠])/, '') ?? null;
}

function choiceIn<Choice extends string>(
  row: JudgmentRow,
  name: string,
  choices: readonly Choice[],
): Choice | null {
  const text = row.text(name)?.toLowerCase();
  if (text === undefined || meansNoValue(text)) return null;
  const choice = choices.find((each) => each === text);
  if (!choice) throw row.error(name, `is not one of ${choices.join(', ')}`);
  return choice;
}

function labelIn(row: JudgmentRow, name: string): Label | null {
  const cell = row.cell(name);
  const plain = LABELS.find((label) => label === cell);
  if (plain) return plain;
  const text = row.text(name)?.normalize('NFKC').toLowerCase() ?? '';
  if (meansNoValue(text)) return null;
  const sign = /^\W?\d/.test(text) ? row.number(name) : null;
  const label = LABELS.find((label) => label === text.replace(/\.$/, '') || LABEL_SIGNS[label] === sign);
  if (!label) throw row.error(name, 'is not a label; write positive, neutral or negative, or 1, 0 or -1');
  return label;
}

function numberUpTo(limit: number, row: JudgmentRow, name: string): number | null {
  const value = row.number(name);
  if (value !== null && (value < 0 || value > limit)) throw row.error(name, `is not between 0 and ${limit}`);
  return value;
}

function missing(row: JudgmentRow, name: string): never {
  throw row.error(name, 'is missing; every row needs a label and a confidence from each agent');
}

/** A time in any other form than ours counts as unknown, and the report says how many are. */
function releaseIn(row: JudgmentRow): Pick<JudgedRow, 'releasedAt' | 'form' | 'flags'> {
  const [time = '', form = '', flags = ''] = ['released_at', 'form', 'flags'].map((name) =>
    String(row.cell(name) ?? '').trim(),
  );
  const releasedAt = (WITH_ZONE.test(time) && Date.parse(time)) || undefined;
  return { releasedAt, form, flags: flags.split(' ').filter(Boolean) as Flag[] };
}

/** Adds a row's trading rules to the file's. A row without a dead band has none. */
function noteRules(row: JudgmentRow, settings: Partial<Settings>): void {
  const band = numberUpTo(MAX_DEAD_BAND, row, 'dead_band');
  if (band === null) return;
  const poll = row.number('poll_seconds');
  if (poll !== null && poll < 0) throw row.error('poll_seconds', 'is below 0');
  const schedule = poll === null ? { pre_open_at: roundTimeIn(row) } : { poll_seconds: poll };
  const earlier = JSON.stringify([settings.dead_band ?? band, settings.schedule ?? schedule]);
  if (earlier !== JSON.stringify([band, schedule]))
    throw row.error(
      'dead_band',
      "or the schedule beside it differs from an earlier row's; a file has one value",
    );
  Object.assign(settings, { dead_band: band, schedule });
}

function roundTimeIn(row: JudgmentRow): string | null {
  const text = row.text('pre_open_at');
  if (text === null) return null;
  const time = BEFORE_NOON.exec(text)?.[1];
  if (!time || time >= '9:30') throw row.error('pre_open_at', 'is not a time before the open, like 08:45');
  return `0${time}`;
}
