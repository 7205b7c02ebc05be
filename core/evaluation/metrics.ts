/** A row whose outcome is known. */
export interface Case {
  up: boolean;
}

/** A figure is null where it has no meaning: all without rows, and the last two without both classes. */
export interface Metrics {
  n: number;
  accuracy: number | null;
  macro_f1: number | null;
  balanced_accuracy: number | null;
}

export function countUp(rows: Case[]): number {
  return rows.reduce((count, row) => count + Number(row.up), 0);
}

export function metricsOf<Row extends Case>(rows: Row[], saysUp: (row: Row, at: number) => boolean): Metrics {
  const n = rows.length;
  const ups = countUp(rows);
  const downs = n - ups;
  const hits = rows.filter((row, at) => saysUp(row, at) === row.up);
  const upHits = countUp(hits);
  const downHits = hits.length - upHits;
  const accuracy = n > 0 ? hits.length / n : null;
  if (ups === 0 || downs === 0) return { n, accuracy, macro_f1: null, balanced_accuracy: null };

  const f1 = (classHits: number): number => (2 * classHits) / (2 * classHits + n - hits.length);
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
