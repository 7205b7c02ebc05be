import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { InputError } from '../../core/errors.ts';
import { hashOfValue } from '../../core/hash.ts';
import { closingTime } from '../../core/market/calendar.ts';
import { longerPeriodOf } from '../../core/market/daily-returns.ts';
import type { FactorFile, Factors, WindowChoice } from '../../core/market/event-windows.ts';
import { average } from '../../core/vectors.ts';
import { causeOf, checkDocumentSize, readBytes } from '../tables/file-content.ts';
import type { Batches } from '../tables/raw-row.ts';
import { readTable, readWholeTable, unusable } from '../tables/read-table.ts';
import type { TableRow } from '../tables/table-row.ts';
import type { TableSettings } from '../tables/table-settings.ts';
import type { WindowSettings } from './price-settings.ts';

const WHAT = 'factor file';
const COLUMNS = {
  date: ['date', 'dates', 'day', 'dateff', '', 'Unnamed: 0', 'index', 'X'],
  'Mkt-RF': ['Mkt-RF', 'mkt_excess'],
  SMB: ['SMB'],
  HML: ['HML'],
  RMW: ['RMW'],
  CMA: ['CMA'],
  Mom: ['Mom', 'UMD', 'WML'],
  ST_Rev: ['ST_Rev'],
  LT_Rev: ['LT_Rev'],
  RF: ['RF', 'risk_free'],
};
type Name = keyof typeof COLUMNS;
const NUMBERS = Object.keys(COLUMNS).slice(1) as Name[];
const FACTORS = NUMBERS.filter((name) => name !== 'RF');

const MISSING = [-99.99, -999];
/** A factor's usual daily move is about 0.5 in percent, and 0.005 as a decimal. */
const LEAST_MOVE_IN_PERCENT = 0.05;
/** Over 25% a year. */
const HIGHEST_DAILY_RATE = 0.001;

interface Day {
  date: string;
  values: (number | null)[];
}

interface FactorTable {
  file: FactorFile;
  names: Name[];
  /** By date, as decimals in the order of `names`. */
  days: Map<string, Day['values']>;
}

/** Call it before any scoring, so that a bad factor file is found at once. */
export async function readWindowChoice(flags: WindowSettings & TableSettings): Promise<WindowChoice> {
  const { windows, abnormal = flags.factors && 'factors', factors: paths } = flags;
  if (paths && abnormal !== 'factors')
    throw new InputError(`--abnormal ${abnormal} uses no factors; leave out either it or --factors.`);
  return { windows, abnormal, factors: paths && (await readFactors(paths, flags)) };
}

/** A factor that two files have comes from the one with more factors: the five-factor file has its own SMB. */
export async function readFactors(paths: string[], flags: TableSettings = {}): Promise<Factors> {
  const tables: FactorTable[] = [];
  for (const path of new Set(paths)) {
    const table = await unzipped(path, (plain) => readFactorTable(plain, path, flags));
    const twin = tables.find(({ names }) => names.join() === table.names.join());
    if (twin)
      throw new InputError(`${twin.file.name} and ${table.file.name} hold the same factors; give one.`);
    tables.push(table);
  }
  tables.sort((a, b) => b.names.length - a.names.length);
  const sourceOf = (name: Name): FactorTable | undefined => tables.find(({ names }) => names.includes(name));
  const lacking = (['Mkt-RF', 'RF'] as const).find((name) => !sourceOf(name));
  if (lacking)
    throw new InputError(`The factors lack the column "${lacking}"; add the file of three or five factors.`);

  const dates = [...new Set(tables.flatMap(({ days }) => [...days.keys()]))].sort();
  const columnOf = (name: Name): Day['values'] => {
    const { names, days } = sourceOf(name) as FactorTable;
    return dates.map((date) => days.get(date)?.[names.indexOf(name)] ?? null);
  };
  const returns = Object.fromEntries(FACTORS.filter(sourceOf).map((name) => [name, columnOf(name)]));
  const numbers = { dates, riskFree: columnOf('RF'), returns };
  return { files: tables.map(({ file }) => file), hash: hashOfValue(numbers), ...numbers };
}

/** Ken French ships each file as a zip that holds one CSV. A workbook is a zip too, and is left to its reader. */
async function unzipped<Result>(path: string, read: (plain: string) => Promise<Result>): Promise<Result> {
  const members = await csvMembersOf(path).catch((error) => {
    throw unusable(WHAT, { origin: path, problem: causeOf(error) });
  });
  if (members.length > 1) throw unusable(WHAT, { origin: path, problem: 'it holds several files; unzip it' });
  if (!members[0]) return read(path);
  const folder = await mkdtemp(join(tmpdir(), 'tribunal-factors-'));
  const plain = join(folder, 'factors.csv');
  try {
    await writeFile(plain, members[0]);
    return await read(plain);
  } catch (error) {
    throw error instanceof InputError ? new InputError(error.message.replaceAll(plain, () => path)) : error;
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

async function csvMembersOf(path: string): Promise<Uint8Array[]> {
  const bytes = await readBytes(path);
  if (bytes.toString('latin1', 0, 4) !== 'PK\x03\x04') return [];
  const { unzipSync } = await import('fflate');
  let size = 0;
  const members = unzipSync(bytes, {
    filter: ({ name, originalSize }) => {
      size += originalSize;
      checkDocumentSize(size);
      return /\.csv$/i.test(name) && !name.startsWith('__MACOSX/');
    },
  });
  return Object.values(members);
}

async function readFactorTable(path: string, origin: string, flags: TableSettings): Promise<FactorTable> {
  let vintage: string | null = null;
  let names: Name[] = [];
  async function* withoutProse(batches: Batches): Batches {
    for await (const batch of batches)
      yield batch.filter((row) => {
        const first = 'cells' in row ? String(row.cells[0]) : '';
        vintage ??= /(\d{6}) \w+ database/.exec(first)?.[1] ?? null;
        return !/^\s*Copyright/i.test(first);
      });
  }
  const dayIn = (row: TableRow<Name>): Day => {
    if (names.length === 0) names = NUMBERS.filter((name) => row.has(name));
    if (/^\d{4}-?\d\d$/.test(row.text('date') ?? ''))
      throw row.error('date', 'is a month; give the daily file');
    const date = row.date('date');
    if (date === null) throw row.error('date', 'is missing');
    const values = names.map((name) => row.number(name));
    return { date, values: values.map((value) => (MISSING.includes(value ?? 0) ? null : value)) };
  };
  const spec = { columns: COLUMNS, required: [FACTORS, 'date' as const], numbers: NUMBERS };
  const rows = readTable<Name>(path, { ...spec, dates: ['date'], flags, reshape: withoutProse });
  const days = (await readWholeTable(WHAT, rows, dayIn)).sort((a, b) => (a.date < b.date ? -1 : 1));
  return tableOf(days, names, origin, vintage);
}

function tableOf(all: Day[], names: Name[], origin: string, vintage: string | null): FactorTable {
  const refusal = (problem: string): InputError => unusable(WHAT, { origin, problem });
  const days = all.filter(({ date }) => closingTime(date));
  const period = longerPeriodOf(all.slice(-20));
  if (period) throw refusal(`its rows are ${period}; give the daily file`);
  const moves = days.flatMap(({ values }) =>
    values.flatMap((it, at) => (it === null || names[at] === 'RF' ? [] : Math.abs(it))),
  );
  if (moves.length === 0) throw refusal('it has no factor on any trading day from 1993 on');
  const isPercent = average(moves) > LEAST_MOVE_IN_PERCENT;

  const byDate: FactorTable['days'] = new Map();
  for (const { date, values } of days) {
    // Rounded, so that percent and decimals give the very same numbers.
    const decimals = values.map((it) => it && Number((isPercent ? it / 100 : it).toFixed(12)));
    if (byDate.has(date) && byDate.get(date)?.join() !== decimals.join())
      throw refusal(`two rows for ${date} differ`);
    if (Math.abs(decimals[names.indexOf('RF')] ?? 0) > HIGHEST_DAILY_RATE)
      throw refusal(`its RF on ${date} is too large for one day; write it in the same unit as the factors`);
    byDate.set(date, decimals);
  }
  const file: FactorFile = {
    name: basename(origin),
    vintage,
    written_in: isPercent ? 'percent' : 'decimals',
  };
  return { file, names, days: byDate };
}
