import { CholeskyDecomposition, Matrix } from 'ml-matrix';
import { addMultiple } from '../vectors.ts';

const MAX_STEPS = 200;
/** Once a step promises less than this share of the objective, it is the last: the error squares each step. */
const LAST_STEP_GAIN = 1e-11;
/** Armijo's rule: a step must deliver this share of what its slope promises. */
const SUFFICIENT_GAIN = 1e-4;
/** This many rows of every column fit in the processor's cache together. */
const BLOCK_ROWS = 256;

/** Typed arrays, one to an input, since an evaluation makes some hundred fits. The first column is all 1. */
export interface Design {
  columns: Float64Array[];
  up: boolean[];
}

/** Weights, with the intercept first, and there the summed loss and its derivatives. None depends on C. */
interface Point {
  weights: Matrix;
  loss: number;
  slope: Matrix;
  curvature: Matrix;
}

export function sigmoid(score: number): number {
  return 1 / (1 + Math.exp(-score));
}

/** log(1 + exp(-margin)), without overflow. */
export function logLoss(score: number, up: boolean): number {
  return Math.max(up ? -score : score, 0) + Math.log1p(Math.exp(-Math.abs(score)));
}

/**
 * For each C, the weights that minimise liblinear's objective, ½‖w‖² + C·Σ log(1 + exp(-y·w·x)), by Newton's
 * method. As there, the loss is a sum, and the intercept is the penalised weight of a constant input.
 */
export function fitLogistic({ columns, up }: Design, grid: number[]): number[][] {
  // An input that is always 0 has a weight of 0. A third or more of the probability aggregator's usually are.
  const used = columns.filter((column) => column.some((value) => value !== 0));
  return newtonPath({ columns: used, up }, grid).map((weights) =>
    columns.map((column) => weights[used.indexOf(column)] ?? 0),
  );
}

function newtonPath(design: Design, grid: number[]): number[][] {
  const width = design.columns.length;
  // Each search starts where the last one ended.
  let point = pointAt(design, Matrix.zeros(width, 1));
  return grid.map((c) => {
    const objectiveAt = ({ weights, loss }: Point): number => weights.dot(weights) / 2 + c * loss;
    for (let steps = 0; steps < MAX_STEPS; steps++) {
      const { weights, slope, curvature } = point;
      const gradient = Matrix.mul(slope, c).add(weights);
      const step = new CholeskyDecomposition(Matrix.mul(curvature, c).add(Matrix.eye(width))).solve(gradient);
      const objective = objectiveAt(point);
      let gain = gradient.dot(step);
      if (gain <= LAST_STEP_GAIN * objective) return Matrix.sub(weights, step).to1DArray();
      point = pointAt(design, Matrix.sub(weights, step));
      while (objectiveAt(point) > objective - SUFFICIENT_GAIN * gain) {
        gain /= 2;
        point = pointAt(design, Matrix.sub(weights, step.div(2)));
      }
    }
    throw new Error(`The logistic regression did not converge in ${MAX_STEPS} steps at C = ${c}.`);
  });
}

function pointAt({ columns, up }: Design, weights: Matrix): Point {
  const width = columns.length;
  const block = (): Float64Array => new Float64Array(BLOCK_ROWS);
  const [scores, slopes, curvatures, weighted] = [block(), block(), block(), block()];
  const slope = new Float64Array(width);
  const lowerHalf = columns.map((_, at) => new Float64Array(at + 1));
  let loss = 0;
  for (let start = 0; start < up.length; start += BLOCK_ROWS) {
    const rows = Math.min(BLOCK_ROWS, up.length - start);
    scores.fill(0);
    for (let i = 0; i < width; i++)
      addMultiple(scores, weights.get(i, 0), columns[i] as Float64Array, start, rows);
    for (let row = 0; row < rows; row++) {
      const rose = up[start + row] === true;
      const score = scores[row] as number;
      const miss = sigmoid(rose ? -score : score);
      loss += logLoss(score, rose);
      slopes[row] = rose ? -miss : miss;
      curvatures[row] = miss * (1 - miss);
    }
    addDots(slope, slopes, columns, start, rows);
    for (let i = 0; i < width; i++) {
      const column = columns[i] as Float64Array;
      for (let row = 0; row < rows; row++)
        weighted[row] = (curvatures[row] as number) * (column[start + row] as number);
      addDots(lowerHalf[i] as Float64Array, weighted, columns, start, rows);
    }
  }
  const curvature = lowerHalf.map((own, i) => lowerHalf.map((other, j) => (own[j] ?? other[i]) as number));
  return { weights, loss, slope: Matrix.columnVector(slope), curvature: new Matrix(curvature) };
}

/** Adds to each sum the block's product with its column. Four at a time, since a lone sum waits on itself. */
function addDots(
  sums: Float64Array,
  block: Float64Array,
  columns: Float64Array[],
  start: number,
  rows: number,
): void {
  for (let at = 0; at < sums.length; at += 4) {
    const a = columns[at] as Float64Array;
    const [b, c, d] = [columns[at + 1] ?? a, columns[at + 2] ?? a, columns[at + 3] ?? a];
    let ofA = 0;
    let ofB = 0;
    let ofC = 0;
    let ofD = 0;
    for (let row = 0, place = start; row < rows; row++, place++) {
      const value = block[row] as number;
      ofA += value * (a[place] as number);
      ofB += value * (b[place] as number);
      ofC += value * (c[place] as number);
      ofD += value * (d[place] as number);
    }
    (sums[at] as number) += ofA;
    if (at + 1 < sums.length) (sums[at + 1] as number) += ofB;
    if (at + 2 < sums.length) (sums[at + 2] as number) += ofC;
    if (at + 3 < sums.length) (sums[at + 3] as number) += ofD;
  }
}
