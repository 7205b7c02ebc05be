import { recordOf } from '../collections.ts';
import { counted } from '../report/numbers.ts';
import { noVerdict, onSharedRows, type SetupComparison, type Side, whyNoVerdict } from './compare.ts';
import { type Calls, type Difference, differencesOf } from './estimate.ts';
import { metricsOf } from './metrics.ts';
import { PARTS } from './split.ts';
import { widened } from './subsample.ts';

/** The sides go by letters. */
export const MOST_SIDES = 26;

/** The balanced accuracy of side `b`'s chosen aggregator, less side `a`'s. */
type Pair = { a: string; b: string } & Difference;

/** Users read this as JSON. */
export interface ManyComparison extends Pick<SetupComparison, 'rows' | 'split'> {
  verdict: {
    outcome: 'one_best' | 'some_differ' | 'indistinguishable' | 'inconclusive';
    best: string | null;
    headline: string;
  };
  sides: (SetupComparison['a'] & { letter: string; balanced_accuracy: number | null })[];
  pairs: Pair[];
}

/** Sets every side against every other. The intervals allow for the number of pairs. */
export function compareMany(sides: Side[]): ManyComparison {
  const { split, rows, fits } = onSharedRows(sides);
  const { test } = split;
  const named = sides.map(({ name, rows: scored }, at) => {
    const { method = null, calls } = fits[at] ?? {};
    return { letter: String.fromCharCode(65 + at), name, rows: scored.length, method, chosen: calls?.chosen };
  });
  const trained = named.filter(({ chosen }) => chosen);
  const meetings = trained.flatMap((a, at) => trained.slice(at + 1).map((b) => ({ a, b })));
  const differences = differencesOf(
    test,
    meetings.map(({ a, b }) => [b.chosen, a.chosen] as [Calls, Calls]),
  );
  const pairs = meetings.map(({ a, b }, at): Pair => {
    const { n, difference, interval } = differences[at] as Difference;
    const wide = widened(difference, interval, meetings.length, test, [-1, 1]);
    return { a: a.letter, b: b.letter, n, difference, interval: wide };
  });
  const untrainable = fits[0]?.untrainable ?? null;
  const isConclusive = !whyNoVerdict(split, untrainable) && pairs.every(({ interval }) => interval);
  return {
    verdict: isConclusive
      ? verdictOf(pairs, sides.length, test.length)
      : { ...noVerdict(split, untrainable), best: null },
    sides: named.map(({ chosen, ...side }) => ({
      ...side,
      balanced_accuracy: chosen ? metricsOf(test, chosen).balanced_accuracy : null,
    })),
    rows,
    split: recordOf(PARTS, (part) => split[part].length),
    pairs,
  };
}

function verdictOf(pairs: Pair[], sides: number, tested: number): ManyComparison['verdict'] {
  const wins = pairs.flatMap(({ a, b, interval }) => {
    const [low = 0, high = 0] = interval ?? [];
    if (low > 0) return { winner: b, loser: a };
    return high < 0 ? { winner: a, loser: b } : [];
  });
  const beatenBy = (side: string): string[] =>
    wins.flatMap(({ winner, loser }) => (winner === side ? loser : []));
  const winners = [...new Set(wins.map(({ winner }) => winner))].sort();
  const best = winners.find((side) => beatenBy(side).length === sides - 1) ?? null;
  const evidence = `on ${counted(tested, 'test row')}, allowing for ${counted(pairs.length, 'comparison')}`;
  if (best)
    return { outcome: 'one_best', best, headline: `${best} is better than every other side ${evidence}.` };
  if (wins.length === 0)
    return { outcome: 'indistinguishable', best, headline: `No two sides are distinguishable ${evidence}.` };
  const leads = winners.map((side) => `${side} is better than ${beatenBy(side).join(', ')}`).join('; ');
  return {
    outcome: 'some_differ',
    best,
    headline: `No side beats all the others ${evidence}, but ${leads}.`,
  };
}
