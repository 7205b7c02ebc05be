import { ROUNDING_ERROR } from './votes.ts';

export interface Scaler {
  mean: number;
  scale: number;
}

export const UNSCALED: Scaler = { mean: 0, scale: 1 };

/**
 * The mean and population deviation of the known values; NaN is an unknown one.
 * A constant is only centred: its deviation is rounding error.
 */
export function fitScaler(values: Float64Array): Scaler {
  const rough = meanOfKnown(values, 0, 1);
  if (Number.isNaN(rough)) return UNSCALED;
  // A second pass removes the error of the long sum, which would pass for variation in a constant.
  const mean = rough + meanOfKnown(values, rough, 1);
  const deviation = Math.sqrt(meanOfKnown(values, mean, 2));
  return { mean, scale: deviation > ROUNDING_ERROR ? deviation : 1 };
}

/** An unknown value counts as the mean, so it moves nothing. */
export function scaled(value: number, { mean, scale }: Scaler): number {
  return Number.isNaN(value) ? 0 : (value - mean) / scale;
}

function meanOfKnown(values: Float64Array, centre: number, power: 1 | 2): number {
  let [sum, known] = [0, 0];
  for (let at = 0; at < values.length; at++) {
    const distance = (values[at] as number) - centre;
    if (Number.isNaN(distance)) continue;
    sum += power === 1 ? distance : distance * distance;
    known++;
  }
  return sum / known;
}
