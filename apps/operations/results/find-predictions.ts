import { type Regime, regimeOf } from '../../../core/evaluation/groups.ts';
import type { Queries } from '../../../db/database.ts';
import {
  loadExcerpts,
  type PredictionFilter,
  type PredictionPlace,
  type ScannedPrediction,
  scanPredictions,
} from '../../../db/results/prediction-pages.ts';
import { loadPredicted, type PredictedRow } from '../../../db/results/run-rows.ts';

const MOST_ROWS_PER_SCAN = 5000;
const SCAN_GROWTH = 4;
/** The hyphen is first, where a character class takes it as itself. */
const DASHES = '-‐‑‒–—―−';

export interface PredictionSearch extends PredictionFilter {
  item?: string | undefined;
  /** From `phrasePattern`. */
  pattern?: string | undefined;
  /** Any of these. */
  regimes?: Regime[] | undefined;
}

export interface PredictionPage {
  /** `excerpt` is the text around the pattern's match. */
  rows: (PredictedRow & { excerpt: string | undefined })[];
  /** The last row that was looked at, from which to go on. Null once there is no other. */
  reached: PredictionPlace | null;
}

/**
 * A regular expression for a phrase in any letter case, with any quotation marks and dashes, and across lines, which
 * Postgres and JavaScript read alike. It spells out the cases, since a database in the C locale knows only ASCII's.
 */
export function phrasePattern(phrase: string): string {
  // People put a phrase in quotes, as search engines have taught them.
  const words = phrase
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .trim()
    .replace(/^["“]([^"“”]+)["”]$/, '$1');
  // Gaps are at the odd places.
  const pieces = words.split(new RegExp(`([${DASHES} ]+)`));
  return pieces
    .map((piece, at) =>
      at % 2
        ? gapPattern(piece, pieces[at - 1] as string, pieces[at + 1] as string)
        : [...piece].map(characterPattern).join(''),
    )
    .join('');
}

function characterPattern(character: string): string {
  const cases = [character, character.toLowerCase(), character.toUpperCase()];
  const spellings =
    ["'‘’", '"“”'].find((marks) => marks.includes(character)) ??
    [...new Set(cases.filter((each) => each.length === character.length))].join('');
  return spellings === character ? character.replace(/[\\^$.*+?()[\]{}|]/, '\\$&') : `[${spellings}]`;
}

/** Between letters, a dash and a space are the same. Beside a figure, a dash may be a range or a minus. */
function gapPattern(gap: string, before: string, after: string): string {
  if (/\p{L}$/u.test(before) && /^\p{L}/u.test(after)) return `[${DASHES} \\n]+`;
  if (gap.trim() === '') return '[ \\n]+';
  return before && after ? `[ \\n]*[${DASHES}]+[ \\n]*` : `[${DASHES}]`;
}

/**
 * The latest predictions that fit. An index for texts or labels would slow all scoring, so rows are tested in turn,
 * until `limit` are found or the time is up.
 */
export async function findPredictions(
  db: Queries,
  search: PredictionSearch,
  { limit, patienceMs }: { limit: number; patienceMs: number },
): Promise<PredictionPage> {
  const { pattern, regimes } = search;
  const fits = ({ matchAt, judgments }: ScannedPrediction): boolean =>
    matchAt > 0 && (!regimes || (judgments !== null && regimes.includes(regimeOf(judgments))));
  const deadline = performance.now() + patienceMs;
  const found: ScannedPrediction[] = [];
  let reached = search.after ?? null;
  for (let size = limit + 1; size > limit; ) {
    const started = performance.now();
    // Every scored row has one vote, which stands for it.
    const filter = { ...search, version: 0, after: reached ?? undefined };
    const scanned = await scanPredictions(db, filter, size, { ...search, needsJudgments: Boolean(regimes) });
    found.push(...scanned.filter(fits));
    reached = scanned[size - 1]?.place ?? null;
    if (found.length > limit) reached = (found[limit - 1] as ScannedPrediction).place;
    if (found.length >= limit || !reached) break;
    const affordable = (size * (deadline - performance.now())) / (performance.now() - started);
    size = Math.floor(Math.min(affordable, size * SCAN_GROWTH, MOST_ROWS_PER_SCAN));
  }
  const page = found.slice(0, limit);
  const rows = await loadPredicted(
    db,
    page.map(({ place: [, , run, position] }) => ({ run, position })),
  );
  const excerpts = pattern ? await loadExcerpts(db, page) : undefined;
  return {
    rows: rows.map((row) => ({ ...row, excerpt: excerpts?.get(`${row.run}/${row.position}`) })),
    reached,
  };
}
