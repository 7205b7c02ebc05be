import { fitScaler } from '../../../core/aggregator/scaler.ts';
import { dot } from '../../../core/vectors.ts';
import { logSumExp, softmax } from '../runners/log-probabilities.ts';
import { minimise, type Objective } from './minimise.ts';

/** Of the loss against the penalty, as scikit-learn's C. The strongest penalty comes first. */
const GRID = [0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100];
/** In deviations: tanh is nearly straight within this, and tames what lies far beyond. */
const SPREAD = 2;

export interface Example {
  embedding: number[];
  label: string;
}

/** The logits are `weights` · tanh(`scales` × embedding + `shifts`) + `biases`, which is the form of BERT's head. */
export interface Head {
  labels: string[];
  scales: number[];
  shifts: number[];
  /** A row for each label. */
  weights: number[][];
  biases: number[];
}

/** `inputs` end in a 1, whose weight is the bias. */
interface Row {
  inputs: Float64Array;
  answer: number;
}

/**
 * A multinomial logistic regression on standardised embeddings. A fit on `first` chooses the penalty by its loss on
 * `checking`, and the head is then fitted on both.
 */
export function trainHead(labels: string[], first: Example[], checking: Example[]): Head {
  const all = [...first, ...checking];
  const scalers = (all[0]?.embedding ?? []).map((_, at) =>
    fitScaler(Float64Array.from(all, ({ embedding }) => embedding[at] as number)),
  );
  const scales = scalers.map(({ scale }) => 1 / (SPREAD * scale));
  const shifts = scalers.map(({ mean, scale }) => -mean / (SPREAD * scale));
  const rows = all.map(({ embedding, label }) => ({
    inputs: inputsOf({ scales, shifts }, embedding),
    answer: labels.indexOf(label),
  }));
  const width = scales.length + 1;
  let best = {
    c: 0,
    loss: Number.POSITIVE_INFINITY,
    point: new Float64Array(labels.length * width) as Float64Array,
  };
  for (const c of GRID) {
    const point = minimise(objectiveOf(rows.slice(0, first.length), width, c), best.point);
    const loss = lossOf(rows.slice(first.length), width)(point).value;
    if (loss > best.loss) break;
    best = { c, loss, point };
  }
  const fitted = byLabel(minimise(objectiveOf(rows, width, best.c), best.point), width);
  return {
    labels,
    scales,
    shifts,
    weights: fitted.map((row) => [...row.subarray(0, -1)]),
    biases: fitted.map((row) => row.at(-1) as number),
  };
}

export function headProbabilities(head: Head, embedding: number[]): Record<string, number> {
  const inputs = inputsOf(head, embedding);
  const logits = head.weights.map((row, at) =>
    dot(Float64Array.of(...row, head.biases[at] as number), inputs),
  );
  return Object.fromEntries(softmax(logits).map((probability, at) => [head.labels[at], probability]));
}

function inputsOf({ scales, shifts }: Pick<Head, 'scales' | 'shifts'>, embedding: number[]): Float64Array {
  const bent = embedding.map((value, at) =>
    Math.tanh((scales[at] as number) * value + (shifts[at] as number)),
  );
  return Float64Array.of(...bent, 1);
}

/** The summed log loss, and ‖weights‖² / 2c. The biases are free. */
function objectiveOf(rows: Row[], width: number, c: number): Objective {
  const lossAt = lossOf(rows, width);
  return (point) => {
    const { value, slope } = lossAt(point);
    const pull = point.map((weight, at) => ((at + 1) % width === 0 ? 0 : weight / c));
    return { value: value + dot(pull, point) / 2, slope: slope.map((own, at) => own + (pull[at] as number)) };
  };
}

function lossOf(rows: Row[], width: number): Objective {
  return (point) => {
    const slope = new Float64Array(point.length);
    const [weights, slopes] = [byLabel(point, width), byLabel(slope, width)];
    let value = 0;
    for (const { inputs, answer } of rows) {
      const logs = logSoftmax(weights.map((row) => dot(row, inputs)));
      value -= logs[answer] as number;
      for (const [label, own] of slopes.entries()) {
        const miss = Math.exp(logs[label] as number) - Number(label === answer);
        for (let at = 0; at < width; at++) (own[at] as number) += miss * (inputs[at] as number);
      }
    }
    return { value, slope };
  };
}

function byLabel(point: Float64Array, width: number): Float64Array[] {
  return Array.from({ length: point.length / width }, (_, at) =>
    point.subarray(at * width, (at + 1) * width),
  );
}

function logSoftmax(logits: number[]): number[] {
  const total = logSumExp(logits);
  return logits.map((logit) => logit - total);
}
