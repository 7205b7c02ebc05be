import { methodOf } from '../aggregator/aggregator.ts';
import { recordOf } from '../collections.ts';
import { InputError } from '../errors.ts';
import { counted, range, signedFigure } from '../report/numbers.ts';
import { type Calls, type Difference, differencesOf, whereCalled } from './estimate.ts';
import type { Evaluation } from './evaluation.ts';
import { metricsOf } from './metrics.ts';
import type { JudgedRow } from './scored-row.ts';
import { whyInconclusive, whyNoInterval, whyUnmeasurable } from './shortfalls.ts';
import { type LabelledRow, SPLIT_PARTS, type Split, sizesOf, splitByDate } from './split.ts';
import { type Subsample, widened } from './subsample.ts';
import { type Method, methodCalls, trialOf } from './trial.ts';

/** The sides go by letters. */
export const MOST_SIDES = 26;

export interface ComparedSide {
  name: string;
  rows: JudgedRow[];
}

/** The two sides' balanced accuracies, and B's less A's. */
export type Contrast = Record<'a' | 'b', number | null> & Difference;

/** Users read this as JSON. */
export interface SetupComparison {
  verdict: { outcome: 'a_better' | 'b_better' | 'indistinguishable' | 'inconclusive'; headline: string };
  a: { name: string; rows: number; method: Method | null };
  b: SetupComparison['a'];
  /** `other_return`: shared rows to which B gives a return that is not A's. `overlapping` is as in an evaluation. */
  rows: { shared: number; other_return: number; overlapping?: number };
  split: Evaluation['split'];
  /** `chosen` is the aggregator that each side's development rows chose. */
  methods: Partial<Record<Method | 'chosen', Contrast>>;
}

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

export type Comparison = (SetupComparison | ManyComparison) & Pick<Subsample, 'subsample'>;

export function letterOf(side: number): string {
  return String.fromCharCode(65 + side);
}

/** Both sides are fitted anew on the rows that they share, with A's returns, and meet on the same test rows. */
export function compareSetups(a: ComparedSide, b: ComparedSide): SetupComparison {
  const { split, rows, fits } = onSharedRows([a, b]);
  const [first, second] = fits as [SideFit, SideFit];
  const { test } = split;
  const names = (Object.keys(first.calls) as (Method | 'chosen')[]).filter((name) => second.calls[name]);
  const calls = names.map((name) => [second.calls[name], first.calls[name]] as [Calls, Calls]);
  const differences = differencesOf(test, calls);
  const score = (said: Calls = [], other: Calls = []): number | null =>
    metricsOf(test, whereCalled(said, other)).balanced_accuracy;
  const methods = recordOf(names, (name, at) => ({
    a: score(first.calls[name], second.calls[name]),
    b: score(second.calls[name], first.calls[name]),
    ...(differences[at] as Difference),
  }));
  return {
    verdict: comparisonVerdict(split, methods.chosen, first.untrainable),
    a: { name: a.name, rows: a.rows.length, method: first.method },
    b: { name: b.name, rows: b.rows.length, method: second.method },
    rows,
    split: sizesOf(split),
    methods,
  };
}

interface SideFit {
  method: Method | null;
  calls: Partial<Record<Method | 'chosen', Calls>>;
  untrainable: string | null;
}

/** Fits each side to the rows that all of them have, with the first's returns. */
function onSharedRows(sides: ComparedSide[]): {
  split: Split;
  rows: SetupComparison['rows'];
  fits: SideFit[];
} {
  const shared = sharedRows(sides);
  const split = splitByDate(shared.map(([row]) => row));
  const through = (side: number, rows: LabelledRow[]): LabelledRow[] =>
    rows.map((row) => {
      const own = shared[row.position]?.[side] as JudgedRow;
      const { judgments, finbertLabel, baselines, extras } = own;
      return { ...row, judgments, finbertLabel, baselines, extras };
    });
  const differing = shared.filter(([ours, ...others]) =>
    others.some((theirs) => theirs.return !== null && theirs.return !== ours.return),
  );
  return {
    split,
    rows: {
      shared: shared.length,
      other_return: differing.length,
      ...(split.overlapping && { overlapping: split.overlapping.length }),
    },
    fits: sides.map((_, side) => measured(recordOf(SPLIT_PARTS, (part) => through(side, split[part])))),
  };
}

function measured(split: Split): SideFit {
  const { fit, untrainable } = trialOf(split);
  const method = fit && methodOf(fit.chosen);
  const calls = methodCalls(split.test, fit);
  const chosen = method && calls[method];
  return { method, calls: chosen ? { chosen, ...calls } : calls, untrainable };
}

function whyNoVerdict(split: Split, untrainable: string | null): string | null {
  return whyInconclusive(split) ?? untrainable ?? whyUnmeasurable(split.test);
}

function noVerdict(split: Split, untrainable: string | null): { outcome: 'inconclusive'; headline: string } {
  const reason = whyNoVerdict(split, untrainable) ?? whyNoInterval(split.test);
  return { outcome: 'inconclusive', headline: `No verdict. ${reason}` };
}

function comparisonVerdict(
  split: Split,
  chosen: Contrast | undefined,
  untrainable: string | null,
): SetupComparison['verdict'] {
  if (!chosen?.interval || whyNoVerdict(split, untrainable)) return noVerdict(split, untrainable);
  const [low, high] = chosen.interval;
  const evidence = `on ${counted(chosen.n, 'test row')}: B's balanced accuracy less A's is ${signedFigure(chosen.difference)} (95% interval ${range(chosen.interval, signedFigure)}).`;
  if (low > 0) return { outcome: 'b_better', headline: `B is better ${evidence}` };
  if (high < 0) return { outcome: 'a_better', headline: `A is better ${evidence}` };
  return { outcome: 'indistinguishable', headline: `A and B are not distinguishable ${evidence}` };
}

/** One id under two tickers is two disclosures: ids such as 1, 2, 3 recur in unrelated files. */
function sharedRows(sides: ComparedSide[]): [JudgedRow, ...JudgedRow[]][] {
  const [ours, ...theirs] = sides.map(byId);
  const shared = [...(ours?.values() ?? [])].flatMap((row): [JudgedRow, ...JudgedRow[]][] => {
    const others = theirs.flatMap((rows) => rows.get(row.id) ?? []);
    const tickers = new Set([row, ...others].flatMap(({ ticker }) => ticker || []));
    return others.length === theirs.length && tickers.size <= 1 ? [[row, ...others]] : [];
  });
  if (shared.length === 0) {
    throw new InputError(
      `${sides.map(({ name }) => name).join(' and ')} have no scored row with the same id and ticker; score the same input with ${sides.length > 2 ? 'all' : 'both'} set-ups.`,
    );
  }
  return shared;
}

function byId({ name, rows }: ComparedSide): Map<string, JudgedRow> {
  const found = new Map<string, JudgedRow>();
  for (const row of rows) {
    if (found.has(row.id))
      throw new InputError(
        `${name} has the id "${row.id}" twice; rows are paired by id, so give each its own.`,
      );
    found.set(row.id, row);
  }
  return found;
}

/** Sets every side against every other. The intervals allow for the number of pairs. */
export function compareMany(sides: ComparedSide[]): ManyComparison {
  const { split, rows, fits } = onSharedRows(sides);
  const { test } = split;
  const named = sides.map(({ name, rows: scored }, at) => {
    const { method = null, calls } = fits[at] ?? {};
    return { letter: letterOf(at), name, rows: scored.length, method, chosen: calls?.chosen };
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
      ? verdictOfPairs(pairs, sides.length, test.length)
      : { ...noVerdict(split, untrainable), best: null },
    sides: named.map(({ chosen, ...side }) => ({
      ...side,
      balanced_accuracy: chosen ? metricsOf(test, chosen).balanced_accuracy : null,
    })),
    rows,
    split: sizesOf(split),
    pairs,
  };
}

function verdictOfPairs(pairs: Pair[], sides: number, tested: number): ManyComparison['verdict'] {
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
  const headline = `No side beats all the others ${evidence}, but ${leads}.`;
  return { outcome: 'some_differ', best, headline };
}
