import type { BuiltGraph } from './graphs/built-graph.ts';

/** How far a lower precision may move the probe texts' probabilities: any one, and all of them on average. */
const LARGEST_GAP = 0.06;
const MEAN_GAP = { encoder: 0.007, decoder: 0.02 };

export interface Agreement {
  agrees: boolean;
  finding: string;
}

export function compare({ architecture }: BuiltGraph, exact: number[][], trial: number[][]): Agreement {
  const gaps = exact.flatMap((row, text) =>
    row.map((probability, label) => Math.abs(probability - (trial[text]?.[label] ?? Number.NaN))),
  );
  const largestGap = Math.max(...gaps);
  const meanGap = gaps.reduce((sum, gap) => sum + gap, 0) / gaps.length;
  return {
    agrees: largestGap <= LARGEST_GAP && meanGap <= MEAN_GAP[architecture.kind],
    finding: `moved a probability by up to ${largestGap.toFixed(3)}, and ${meanGap.toFixed(3)} on average`,
  };
}
