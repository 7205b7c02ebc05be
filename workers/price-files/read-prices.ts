import type { Disclosure, Problem } from '../../core/disclosure/disclosure.ts';
import { InputError } from '../../core/errors.ts';
import { outcomesOf, type Release } from '../../core/market/returns.ts';
import type { Outcomes } from '../../core/market/target.ts';
import { listFiles } from '../tables/list-files.ts';
import { checkTableSettings } from '../tables/table-settings.ts';
import { priceNotices } from './price-notices.ts';
import { DEFAULT_BENCHMARK, type PriceFileFlags } from './price-settings.ts';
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
}

/** With no price files, the book still gives dates, reasons, and the returns that disclosures bring. */
export async function readPrices(flags: PriceFileFlags): Promise<PriceBook> {
  checkTableSettings(flags);
  const problems: Problem[] = [];
  let problemCount = 0;
  const report = (problem: Problem): void => {
    if (++problemCount <= LISTED_PROBLEMS) problems.push(problem);
  };
  const securities = new Securities();
  const files: PriceFile[] = [];
  for (const path of flags.prices ?? []) files.push(...(await readPath(path, flags, securities, report)));

  for (const [key, history] of securities.histories) securities.series.set(key, history.toSeries(report));
  if (problemCount > LISTED_PROBLEMS) {
    problems.push({
      origin: 'prices',
      problem: `${problemCount - LISTED_PROBLEMS} more problems are not listed`,
    });
  }

  if (flags.benchmark !== undefined && files.length > 0 && !securities.has(flags.benchmark)) {
    throw new InputError(`The prices hold no ${flags.benchmark}; add its file, or name another --benchmark.`);
  }
  const ticker = flags.benchmark ?? DEFAULT_BENCHMARK;
  const benchmark = securities.returnsOf({ ticker, permno: null });
  return {
    benchmark: securities.has(ticker) ? ticker : null,
    problems,
    notices: priceNotices(files, securities),
    outcomesOf: (disclosure) => outcomesOf(disclosure, securities.returnsOf(disclosure), benchmark),
  };
}

/** A file, or a folder in which a stray file is only a problem. Either must hold some price. */
async function readPath(
  path: string,
  flags: PriceFileFlags,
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
    else files.push(await readPriceFile(origin, flags, securities, note));
  }
  if (files.some((file) => file.usableRows > 0)) return files;
  const { origin, problem } = first ?? { origin: path, problem: 'every price is empty' };
  const hint = problem.startsWith('there is no column "close"') ? ` ${SIDE_BY_SIDE}` : '';
  throw new InputError(`No prices could be read from ${origin}: ${problem}.${hint}`);
}
