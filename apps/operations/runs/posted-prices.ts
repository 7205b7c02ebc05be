import type { Problem } from '../../../core/disclosure/disclosure.ts';
import { hashOfValue } from '../../../core/hash.ts';
import type { WindowChoice } from '../../../core/market/event-windows.ts';
import { isDayTarget, type Target, type UnlabelledReason } from '../../../core/market/target.ts';
import { hashOfFile } from '../../../workers/hash-of-file.ts';
import type { PriceFileSettings, WindowSettings } from '../../../workers/price-files/price-settings.ts';
import { readWindowChoice } from '../../../workers/price-files/read-factors.ts';
import { type PriceBook, readPrices } from '../../../workers/price-files/read-prices.ts';
import { UNREPORTED } from '../../runtime/progress.ts';
import type { FileRows } from './file-rows.ts';
import { asFiles, type NamedFile } from './posted-rows.ts';

export interface PostedPrices extends PriceBook {
  names: string[];
  /** A hash of all that decides the returns. */
  inputs: string;
}

/** How far a run's returns are known before it starts. */
export interface Coverage {
  /** The rows that have the target's return, or the reaction day's where the target is a window. */
  labelled: number;
  /** How many of the others lack it for each reason. */
  unlabelled: Map<UnlabelledReason, number>;
  benchmark: string | null;
}

export function readPostedPrices(uploads: NamedFile[], options: PriceFileSettings): Promise<PostedPrices> {
  return asFiles(uploads, async (paths, unplaced) => {
    const book = await readPrices({ ...options, prices: paths });
    const problems = book.problems.map(
      ({ origin, problem }): Problem => ({ origin: unplaced(origin), problem: unplaced(problem) }),
    );
    const { benchmark, priceColumn, dateOrder, decimal, ticker } = options;
    const [names, contents] = [paths.map(unplaced), await Promise.all(paths.map((path) => hashOfFile(path)))];
    const inputs = hashOfValue([names, contents, benchmark, priceColumn, dateOrder, decimal, ticker]);
    return { ...book, problems, names, inputs };
  });
}

export function readPostedWindows(factors: NamedFile[], options: WindowSettings): Promise<WindowChoice> {
  if (factors.length === 0) return readWindowChoice(options);
  return asFiles(factors, (paths) => readWindowChoice({ ...options, factors: paths }));
}

/** Of the rows that are not among the `problems`. Without prices, it counts the returns that the rows bring. */
export async function coverageOf(
  files: FileRows,
  problems: Problem[],
  prices: PriceBook | undefined,
  target: Target,
): Promise<Coverage> {
  const book = prices ?? (await readPrices({}));
  const left = new Set(problems.map(({ origin }) => origin));
  const coverage: Coverage = { labelled: 0, unlabelled: new Map(), benchmark: book.benchmark };
  for await (const row of files.read(UNREPORTED)) {
    if ('problem' in row || left.has(row.origin)) continue;
    const { reason } = book.outcomesOf(row.disclosure)[isDayTarget(target) ? target : 'reaction'];
    if (reason === null) coverage.labelled++;
    else coverage.unlabelled.set(reason, (coverage.unlabelled.get(reason) ?? 0) + 1);
  }
  return coverage;
}
