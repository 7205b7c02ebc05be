import { CholeskyDecomposition, Matrix } from 'ml-matrix';

const MAX_STEPS = 200;
/** Once a step promises less than this share of the objective, it is the last: the error squares each step. */
const LAST_STEP_GAIN = 1e-11;
/** Armijo's rule: a step must deliver this share of what its slope promises. */
const SUFFICIENT_GAIN = 1e-4;

/** Rows of `width` inputs laid end to end, since an evaluation makes some hundred fits. Each row begins with 1. */
export interface Design {
  width: number;
  inputs: Float64Array;
  up: boolean[];
}

/** A point of the search, with the intercept first among its weights. */
interface Point {
  weights: number[];
  scores: Float64Array;
  objective: number;
}

export function sigmoid(score: number): number {
  return 1 / (1 + Math.exp(-score));
}

/**
 * Minimises liblinear's objective, ½‖w‖² + C·Σ log(1 + exp(-y·w·x)), by Newton's method.
 * As there, the loss is a sum, and the intercept is the penalised weight of a constant input.
 */
export function fitLogistic(
  design: Design,
  c: number,
  start: number[] = Array(design.width).fill(0),
): number[] {
  const pointAt = (weights: number[]): Point => {
    const scores = scoresOf(design, weights);
    return { weights, scores, objective: dot(weights, weights) / 2 + c * totalLogLoss(scores, design.up) };
  };

  let point = pointAt(start);
  for (let steps = 0; steps < MAX_STEPS; steps++) {
    const { weights, objective } = point;
    const { step, gain } = newtonStep(design, c, point);
    const moved = (share: number): number[] => weights.map((w, at) => w - share * (step[at] as number));
    if (gain <= LAST_STEP_GAIN * objective) return moved(1);
    point = pointAt(moved(1));
    for (let share = 1; point.objective > objective - SUFFICIENT_GAIN * gain * share; ) {
      share /= 2;
      point = pointAt(moved(share));
    }
  }
  throw new Error(`The logistic regression did not converge in ${MAX_STEPS} steps at C = ${c}.`);
}

export function scoresOf({ width, inputs, up }: Design, weights: number[]): Float64Array {
  const w = Float64Array.from(weights);
  const scores = new Float64Array(up.length);
  for (let row = 0; row < scores.length; row++) {
    let score = 0;
    for (let at = 0; at < width; at++) score += (w[at] as number) * (inputs[row * width + at] as number);
    scores[row] = score;
  }
  return scores;
}

export function totalLogLoss(scores: Float64Array, up: boolean[]): number {
  let total = 0;
  for (let row = 0; row < scores.length; row++) {
    const margin = up[row] ? (scores[row] as number) : -(scores[row] as number);
    // log(1 + exp(-margin)), without overflow.
    total += Math.max(-margin, 0) + Math.log1p(Math.exp(-Math.abs(margin)));
  }
  return total;
}

function newtonStep(
  { width, inputs, up }: Design,
  c: number,
  { weights, scores }: Point,
): { step: number[]; gain: number } {
  const gradient = Float64Array.from(weights);
  const lower = new Float64Array(width * width);
  for (let row = 0; row < scores.length; row++) {
    const sign = up[row] ? 1 : -1;
    const miss = sigmoid(-sign * (scores[row] as number));
    const first = row * width;
    for (let i = 0; i < width; i++) {
      const pull = c * miss * (inputs[first + i] as number);
      if (pull === 0) continue;
      (gradient[i] as number) -= sign * pull;
      const curvature = pull * (1 - miss);
      for (let j = 0; j <= i; j++)
        (lower[i * width + j] as number) += curvature * (inputs[first + j] as number);
    }
  }
  const hessian = weights.map((_, i) =>
    weights.map((_, j) => (lower[Math.max(i, j) * width + Math.min(i, j)] as number) + Number(i === j)),
  );
  const step = new CholeskyDecomposition(hessian).solve(Matrix.columnVector(gradient)).to1DArray();
  return { step, gain: dot(step, gradient) };
}

function dot(a: number[], b: ArrayLike<number>): number {
  return a.reduce((sum, value, at) => sum + value * (b[at] as number), 0);
}
