import { ROUNDING_ERROR } from './votes.ts';

export interface Scaler {
  mean: number;
  scale: number;
}

export const UNSCALED: Scaler = { mean: 0, scale: 1 };

/** The mean and population deviation. A constant is only centred: its deviation is rounding error. */
export function fitScaler(values: number[]): Scaler {
  if (values.length === 0) return UNSCALED;
  const rough = average(values);
  // A second pass removes the error of the long sum, which would pass for variation in a constant.
  const mean = rough + average(values.map((value) => value - rough));
  const deviation = Math.sqrt(average(values.map((value) => (value - mean) ** 2)));
  return { mean, scale: deviation > ROUNDING_ERROR ? deviation : 1 };
}

/** An unknown value counts as the mean, so it moves nothing. */
export function scaled(value: number | null, { mean, scale }: Scaler): number {
  return value === null ? 0 : (value - mean) / scale;
}

export function average(values: number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / values.length;
}
