import { CholeskyDecomposition, Matrix } from 'ml-matrix';

const MAX_STEPS = 200;
/** Once a step promises less than this share of the objective, it is the last: the error squares each step. */
const LAST_STEP_GAIN = 1e-11;
/** Armijo's rule: a step must deliver this share of what its slope promises. */
const SUFFICIENT_GAIN = 1e-4;

export interface Example {
  inputs: number[];
  up: boolean;
}

export interface LinearModel {
  intercept: number;
  weights: number[];
}

export function sigmoid(score: number): number {
  return 1 / (1 + Math.exp(-score));
}

/**
 * Minimises liblinear's objective, ½‖w‖² + C·Σ log(1 + exp(-y·w·x)), by Newton's method.
 * As there, the loss is a sum, and the intercept is the penalised weight of a constant input.
 */
export function fitLogistic(examples: Example[], c: number): LinearModel {
  // With each row multiplied by its y, the margins are one product.
  const signed = new Matrix(examples.map(({ inputs, up }) => [1, ...inputs].map((x) => (up ? x : -x))));
  const transposed = signed.transpose();
  const marginsAt = (w: Matrix): number[] => w.transposeMultiply(transposed).getRow(0);
  const objectiveAt = (w: Matrix): number =>
    w.dot(w) / 2 + c * marginsAt(w).reduce((sum, margin) => sum + logLoss(margin), 0);

  let w = Matrix.zeros(signed.columns, 1);
  for (let steps = 0; steps < MAX_STEPS; steps++) {
    const misses = marginsAt(w).map((margin) => sigmoid(-margin));
    const gradient = Matrix.sub(w, Matrix.rowVector(misses).mmul(signed).transpose().mul(c));
    const curvatures = misses.map((miss) => c * miss * (1 - miss));
    const hessian = transposed.mmulByTranspose(curvatures).add(Matrix.eye(signed.columns));
    const step = new CholeskyDecomposition(hessian).solve(gradient);

    const objective = objectiveAt(w);
    let gain = gradient.dot(step);
    if (gain <= LAST_STEP_GAIN * objective) {
      const [intercept = 0, ...weights] = w.sub(step).to1DArray();
      return { intercept, weights };
    }
    while (objectiveAt(Matrix.sub(w, step)) > objective - SUFFICIENT_GAIN * gain) {
      step.div(2);
      gain /= 2;
    }
    w = w.sub(step);
  }
  throw new Error(`The logistic regression did not converge in ${MAX_STEPS} steps at C = ${c}.`);
}

/** log(1 + exp(-margin)), without overflow. */
function logLoss(margin: number): number {
  return Math.max(-margin, 0) + Math.log1p(Math.exp(-Math.abs(margin)));
}
