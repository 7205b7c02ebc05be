import { type Regime, regimeOf } from '../../../core/evaluation/groups.ts';
import { outcomesWithoutPrices } from '../../../core/market/returns.ts';
import type { Outcomes } from '../../../core/market/target.ts';
import { flagsWhenFound } from '../../../core/market/windows.ts';
import type { Queries } from '../../../db/database.ts';
import type { Place, PredictionFilter } from '../../../db/results/prediction-pages.ts';
import { type Candidate, loadVerdicts, scanVerdicts, type VerdictRow } from '../../../db/results/verdicts.ts';

const MOST_ROWS_PER_SCAN = 5000;
const SCAN_GROWTH = 4;

export type Verdict = VerdictRow & { outcomes: Outcomes };

export interface VerdictSearch extends PredictionFilter {
  item?: string | undefined;
  /** From `phrasePattern`. */
  pattern?: string | undefined;
  /** Any of these. */
  regimes?: Regime[] | undefined;
}

export interface VerdictPage {
  verdicts: Verdict[];
  /** The last row that was looked at, from which to go on. Null once there is no other. */
  reached: Place | null;
}

/**
 * A regular expression for a phrase in any letter case and with any quotation marks, which Postgres and
 * JavaScript read alike. It spells out the cases, since a database in the C locale knows only ASCII's.
 */
export function phrasePattern(phrase: string): string {
  const patternOf = (character: string): string => {
    const cases = [character, character.toLowerCase(), character.toUpperCase()];
    const spellings =
      ["'‘’", '"“”'].find((marks) => marks.includes(character)) ??
      [...new Set(cases.filter((each) => each.length === character.length))].join('');
    return spellings === character ? character.replace(/[\\^$.*+?()[\]{}|]/, '\\$&') : `[${spellings}]`;
  };
  // People put a phrase in quotes, as search engines have taught them.
  const words = phrase
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .trim()
    .replace(/^["“]([^"“”]+)["”]$/, '$1');
  return [...words].map(patternOf).join('');
}

/**
 * The latest verdicts that fit. An index for texts or labels would slow all scoring, so rows are tested in turn,
 * until `limit` are found or the time is up.
 */
export async function findVerdicts(
  db: Queries,
  search: VerdictSearch,
  { limit, patienceMs }: { limit: number; patienceMs: number },
): Promise<VerdictPage> {
  const { pattern, regimes } = search;
  const fits = ({ matchAt, judgments }: Candidate): boolean =>
    matchAt > 0 && (!regimes || (judgments !== null && regimes.includes(regimeOf(judgments))));
  const deadline = performance.now() + patienceMs;
  const found: Candidate[] = [];
  let reached = search.after ?? null;
  for (let size = limit + 1; size > limit; ) {
    const started = performance.now();
    const filter = { ...search, after: reached ?? undefined };
    const scanned = await scanVerdicts(db, filter, { ...search, needsJudgments: Boolean(regimes) }, size);
    found.push(...scanned.filter(fits));
    reached = scanned[size - 1]?.place ?? null;
    if (found.length > limit) reached = (found[limit - 1] as Candidate).place;
    if (found.length >= limit || !reached) break;
    const affordable = (size * (deadline - performance.now())) / (performance.now() - started);
    size = Math.floor(Math.min(affordable, size * SCAN_GROWTH, MOST_ROWS_PER_SCAN));
  }
  const asked = found
    .slice(0, limit)
    .map(({ place: [, , run, position], matchAt }) => ({ run, position, ...(pattern && { matchAt }) }));
  return { verdicts: (await loadVerdicts(db, asked)).map(completed), reached };
}

export async function findVerdict(db: Queries, run: number, position: number): Promise<Verdict | undefined> {
  return (await loadVerdicts(db, [{ run, position }])).map(completed)[0];
}

function completed(row: VerdictRow): Verdict {
  return {
    ...row,
    flags: flagsWhenFound(row, row.foundAt),
    outcomes: row.outcomes ?? outcomesWithoutPrices(row),
  };
}
