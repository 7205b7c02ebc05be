import type { Architecture } from './architecture.ts';
import type { BuiltGraph } from './graphs/built-graph.ts';
import { type Device, INT8_PRECISIONS, type Int8Precision, type Precision } from './host-options.ts';

/** How far a lower precision may move the probe texts' probabilities: any one, and all of them on average. */
const LARGEST_GAP = 0.06;
const MEAN_GAP = { encoder: 0.007, decoder: 0.02 };

export interface Agreement {
  agrees: boolean;
  finding: string;
}

/**
 * What `auto` tries before fp32, the fastest first. `recorded` holds the precisions in which the record has used the
 * model, the earliest first. Its runs and aggregators are filed under those, so no faster grade takes their place.
 */
export function trialsFor({ kind }: Architecture, device: Device, recorded: string[]): Precision[] {
  if (device !== 'cpu') return ['fp16'];
  if (kind === 'encoder') return ['int8'];
  const first = recorded.find((precision) => precision !== 'int8' && precision !== 'fp16');
  // A run may have been told to use fp32. `auto` then still means int8 wherever that agrees.
  if (first === 'fp32') return ['int8'];
  const start = INT8_PRECISIONS.indexOf(first as Int8Precision);
  return INT8_PRECISIONS.filter((precision, at) => at >= start || recorded.includes(precision));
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
