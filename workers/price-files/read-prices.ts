import type { Disclosure, Problem } from '../../core/disclosure/disclosure.ts';
import { InputError } from '../../core/errors.ts';
import type { DailySeries } from '../../core/market/daily-series.ts';
import { outcomesOf, type Release } from '../../core/market/returns.ts';
import type { Outcomes } from '../../core/market/target.ts';
import { firstFew } from '../../core/quoted.ts';
import { listFiles } from '../tables/list-files.ts';
import { checkTableSettings } from '../tables/table-settings.ts';
import type { History, SecurityKey } from './history.ts';
import { DEFAULT_BENCHMARK, type PriceFileSettings } from './price-settings.ts';
import { type PriceFile, readPriceFile } from './read-price-file.ts';
import { type Named, Securities } from './securities.ts';

const LISTED_PROBLEMS = 1000;
const SIDE_BY_SIDE =
  'Closes with a column for each ticker are read from CSV or xlsx, with the date first and then only tickers, in capitals.';

export interface PriceBook {
  /** Null when the prices do not have it. */
  benchmark: string | null;
  problems: Problem[];
  /** Sentences on what the prices leave out or hold out. */
  notices: string[];
  outcomesOf(disclosure: Named & Release & Pick<Disclosure, 'ownReturn'>): Outcomes;
  /** The name of its daily returns, for an event on this day. Null when the prices do not have it. */
  securityOn(disclosure: Named, date: string | null): string | null;
  /** Of such a name, or of a ticker's key. */
  dailyOf(security: string): DailySeries;
}

export interface ParsedPrices extends Pick<PriceBook, 'problems' | 'notices'> {
  securities: Securities;
}

/** With no price files, the book still gives dates, reasons, and the returns that disclosures bring. */
export async function readPrices(settings: PriceFileSettings, parse = parsePrices): Promise<PriceBook> {
  checkTableSettings(settings);
  const { securities, problems, notices } = await parse(settings);
  if (settings.benchmark !== undefined && settings.prices?.length && !securities.has(settings.benchmark)) {
    throw new InputError(
      `The prices hold no ${settings.benchmark}; add its file, or name another --benchmark.`,
    );
  }
  const ticker = settings.benchmark ?? DEFAULT_BENCHMARK;
  const benchmark = securities.returnsOf({ ticker, permno: null });
  return {
    benchmark: securities.has(ticker) ? ticker : null,
    problems,
    notices,
    outcomesOf: (disclosure) => outcomesOf(disclosure, securities.returnsOf(disclosure), benchmark),
    securityOn: (disclosure, date) => (date === null ? null : securities.securityOn(disclosure, date)),
    dailyOf: (security) => securities.dailyOf(security),
  };
}

export async function parsePrices(settings: PriceFileSettings): Promise<ParsedPrices> {
  const problems: Problem[] = [];
  let problemCount = 0;
  const report = (problem: Problem): void => {
    if (++problemCount <= LISTED_PROBLEMS) problems.push(problem);
  };
  const securities = new Securities();
  const files: PriceFile[] = [];
  for (const path of settings.prices ?? [])
    files.push(...(await readPath(path, settings, securities, report)));

  for (const [key, history] of securities.histories) securities.series.set(key, history.toSeries(report));
  if (problemCount > LISTED_PROBLEMS) {
    problems.push({
      origin: 'prices',
      problem: `${problemCount - LISTED_PROBLEMS} more problems are not listed`,
    });
  }
  const notices = priceNotices(files, securities);
  securities.histories.clear();
  return { securities, problems, notices };
}

/** A file, or a folder in which a stray file is only a problem. Either must hold some price. */
async function readPath(
  path: string,
  settings: PriceFileSettings,
  securities: Securities,
  report: (problem: Problem) => void,
): Promise<PriceFile[]> {
  const files: PriceFile[] = [];
  let first: Problem | undefined;
  const note = (problem: Problem): void => {
    first ??= problem;
    report(problem);
  };
  for (const { path: origin, problem } of await listFiles([path])) {
    if (problem) note({ origin, problem });
    else files.push(await readPriceFile(origin, settings, securities, note));
  }
  if (files.some((file) => file.usableRows > 0)) return files;
  const { origin, problem } = first ?? { origin: path, problem: 'every price is empty' };
  const hint = problem.startsWith('there is no column "close"') ? ` ${SIDE_BY_SIDE}` : '';
  throw new InputError(`No prices could be read from ${origin}: ${problem}.${hint}`);
}

/** What a reader of the results should know about the prices, each kind in one sentence. */
function priceNotices(files: PriceFile[], { histories, series }: Securities): string[] {
  const whose = (test: (history: History) => boolean): SecurityKey[] =>
    [...histories].filter(([, history]) => test(history)).map(([key]) => key);
  const unadjusted = whose((history) => history.unadjusted);
  const divided = whose((history) => history.files > 1);
  const suspected = [...series].flatMap(([key, own]) =>
    [...own.suspectedSplits].map((on) => `${key} on ${on}`),
  );
  const closedDays = files.reduce((sum, file) => sum + file.rowsOnClosedDays, 0);
  const datedByName = files.filter((file) => file.datedByName).length;
  return [
    unadjusted.length > 0 &&
      `Prices for ${firstFew(unadjusted, 3)} have no adjusted close or split column, so their closes are used as they are.`,
    suspected.length > 0 &&
      `Close-to-close returns are held out as suspected splits for ${firstFew(suspected, 3)}.`,
    divided.length > 0 &&
      `Prices for ${firstFew(divided, 3)} come from several files. A return from one file to the next needs unadjusted closes in both.`,
    datedByName > 0 && `Price files without a date column are dated by their names (${datedByName} in all).`,
    closedDays > 0 && `Price rows on days when the NYSE was closed are not used (${closedDays} in all).`,
  ].filter((notice) => notice !== false);
}

export function unusedBenchmarkNotice(benchmark: string): string {
  return `The benchmark ${benchmark} is not used, since no prices are given; add --prices with a file that has it.`;
}
