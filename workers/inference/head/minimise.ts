import { dot } from '../../../core/vectors.ts';

const MAX_STEPS = 500;
/** How many of the last steps shape the next. */
const MEMORY = 10;
/** Armijo's rule: a step must deliver this share of what its slope promises. */
const SUFFICIENT_GAIN = 1e-4;
/** It ends once a step promises less than this share of the objective. */
const LAST_STEP_GAIN = 1e-8;

export type Objective = (point: Float64Array) => { value: number; slope: Float64Array };

interface Step {
  move: Float64Array;
  /** What the move did to the slope. */
  change: Float64Array;
}

/** The lowest point of a smooth, strictly convex function, by L-BFGS. */
export function minimise(objective: Objective, start: Float64Array): Float64Array {
  const history: Step[] = [];
  let [point, here] = [start, objective(start)];
  for (let steps = 0; steps < MAX_STEPS; steps++) {
    const direction = directionOf(here.slope, history);
    const gain = dot(here.slope, direction);
    if (!(gain > LAST_STEP_GAIN * here.value)) break;
    for (let length = 1; ; length /= 2) {
      const next = plus(point, -length, direction);
      const there = objective(next);
      if (there.value > here.value - SUFFICIENT_GAIN * length * gain) continue;
      history.unshift({ move: plus(next, -1, point), change: plus(there.slope, -1, here.slope) });
      history.splice(MEMORY);
      [point, here] = [next, there];
      break;
    }
  }
  return point;
}

/** The slope, divided by the curvature that the steps have met. The newest step is first. */
function directionOf(slope: Float64Array, history: Step[], newest = history[0]): Float64Array {
  const [step, ...older] = history;
  if (!step) {
    const scale = newest ? dot(newest.move, newest.change) / dot(newest.change, newest.change) : 1;
    return slope.map((value) => value * scale);
  }
  const { move, change } = step;
  const share = dot(move, slope) / dot(move, change);
  const rest = directionOf(plus(slope, -share, change), older, newest);
  return plus(rest, share - dot(change, rest) / dot(move, change), move);
}

function plus(base: Float64Array, factor: number, other: Float64Array): Float64Array {
  return base.map((value, at) => value + factor * (other[at] as number));
}
