import type { Drift, Mean } from '../evaluation/drift.ts';
import type { Column } from './columns.ts';

/** One day of one curve of the drift plot. */
interface DriftPoint extends Mean {
  score: string;
  /** A fifth's number, or `top_less_bottom`. */
  curve: string;
  n: number;
  day: number;
}

export const DRIFT_COLUMNS: Column<DriftPoint>[] = [
  ['score', ({ score }) => score, 'text'],
  ['curve', ({ curve }) => curve, 'text'],
  ['n', ({ n }) => n, 'number'],
  ['day', ({ day }) => day, 'number'],
  ['mean', ({ mean }) => mean, 'number'],
  ['low', ({ interval }) => interval?.[0] ?? null, 'number'],
  ['high', ({ interval }) => interval?.[1] ?? null, 'number'],
];

export function driftPoints({ days, scores }: Drift): DriftPoint[] {
  return scores.flatMap(({ score, fifths, top_less_bottom }) => {
    const ends = (fifths[0]?.n ?? 0) + (fifths.at(-1)?.n ?? 0);
    const curves = [
      ...fifths.map(({ fifth, n, path }) => ({ curve: String(fifth), n, path })),
      { curve: 'top_less_bottom', n: ends, path: top_less_bottom.path },
    ];
    return curves.flatMap(({ curve, n, path }) =>
      path.map((point, at) => ({ score, curve, n, day: days[at] as number, ...point })),
    );
  });
}
