import { counted } from '../../../core/report/numbers.ts';
import type { RunFacts } from '../../../core/report/run-facts.ts';
import type { Database } from '../../../db/database.ts';
import type { Analysis } from '../../../db/results/analyses.ts';
import type { RunRow } from '../../../db/results/run-rows.ts';
import type { Run } from '../../../db/runs/runs.ts';
import { Specs } from '../../../db/runs/setups.ts';
import { loadTerms } from '../../../db/runs/terms.ts';
import type { PriceBook } from '../../../workers/price-files/read-prices.ts';
import { progressOf, whyIncomplete } from '../runs/status.ts';
import type { Gathering } from './gather-rows.ts';

/** What the results say of their runs. `chosen` has the study's target, prices, word list and dates. */
export async function factsOf(
  db: Database,
  runs: [Run, ...Run[]],
  rows: RunRow[],
  chosen: Gathering & Analysis & { prices?: PriceBook | undefined },
): Promise<Omit<RunFacts, 'unscored'>> {
  const { target, prices, dictionary, from, to, blocked } = chosen;
  const [[first], specs] = [runs, new Specs()];
  const finbert = runs.every((run) => run.finbert === first.finbert) ? first.finbert : null;
  const setup = await specs.setup(db, first.setup);
  return {
    setup,
    terms: await loadTerms(db, setup, first.createdAt),
    target,
    finbert: finbert
      ? { model: await specs.finbert(db, finbert) }
      : { missing: first.whyNoFinbert ?? 'these runs were not scored with the same one.' },
    hasPrices:
      prices !== undefined || runs.some((run) => run.pricing) || rows.some((row) => row.return !== null),
    benchmark: [...new Set(rows.flatMap((row) => row.benchmark ?? []))].join(', ') || null,
    dictionary: dictionary?.name ?? null,
    period: { from, to },
    incomplete: blocked ?? (await whyAnyIncomplete(db, runs)),
    notices: [...runNotices(runs), ...noticesWithProblems(prices)],
  };
}

async function whyAnyIncomplete(db: Database, runs: Run[]): Promise<string | null> {
  for (const run of runs) {
    const reason = whyIncomplete(await progressOf(db, run));
    if (reason) return runs.length > 1 ? `in ${run.name}, ${reason}` : reason;
  }
  return null;
}

/** A notice that holds for only some of the runs, such as a pilot's, names its run. */
function runNotices(runs: Run[]): string[] {
  const isShared = (notice: string): boolean => runs.every((run) => run.notices.includes(notice));
  return [
    ...new Set(
      runs.flatMap(({ name, notices }) => notices.map((it) => (isShared(it) ? it : `${name}: ${it}`))),
    ),
  ];
}

export function noticesWithProblems(prices: PriceBook | undefined): string[] {
  const [first] = prices?.problems ?? [];
  if (!prices || !first) return prices?.notices ?? [];
  const problems = `The price files have ${counted(prices.problems.length, 'problem')}, such as at ${first.origin}: ${first.problem}.`;
  return [...prices.notices, problems];
}
