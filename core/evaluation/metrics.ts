/** Which way the stock went after a disclosure. */
export interface Move {
  up: boolean;
}

/** A figure is null where it has no meaning: all without rows, and the last two without both classes. */
export interface Metrics {
  n: number;
  accuracy: number | null;
  macro_f1: number | null;
  balanced_accuracy: number | null;
}

export function countUp(rows: Move[]): number {
  return rows.reduce((count, row) => count + Number(row.up), 0);
}

/** Of the rows on which the method has a view. */
export function metricsOf(rows: Move[], calls: (boolean | null)[]): Metrics {
  let [n, ups, hits, upHits] = [0, 0, 0, 0];
  for (let at = 0; at < rows.length; at++) {
    if (calls[at] === null) continue;
    n++;
    const row = rows[at] as Move;
    const hit = calls[at] === row.up;
    if (row.up) ups++;
    if (hit) hits++;
    if (hit && row.up) upHits++;
  }
  const [downs, downHits] = [n - ups, hits - upHits];
  const accuracy = n > 0 ? hits / n : null;
  if (ups === 0 || downs === 0) return { n, accuracy, macro_f1: null, balanced_accuracy: null };

  const f1 = (classHits: number): number => (2 * classHits) / (2 * classHits + n - hits);
  return {
    n,
    accuracy,
    macro_f1: (f1(upHits) + f1(downHits)) / 2,
    balanced_accuracy: balancedAccuracy(upHits, ups, downHits, downs),
  };
}

/** One division of whole numbers, so that scores which tie on paper also tie here. */
export function balancedAccuracy(upHits: number, ups: number, downHits: number, downs: number): number {
  return (upHits * downs + downHits * ups) / (2 * ups * downs);
}
