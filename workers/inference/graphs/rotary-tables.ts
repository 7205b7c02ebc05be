import type { Decoder } from '../architecture.ts';

/** Cosine and sine for each position and pair of channels, rounded to 32 bits where PyTorch rounds. */
export function rotaryTables(model: Decoder): { cos: Float32Array; sin: Float32Array; shape: number[] } {
  const pairs = model.headWidth / 2;
  const frequencies = Float32Array.from({ length: pairs }, (_, pair) =>
    scaled(1 / Math.fround(model.ropeTheta ** (pair / pairs)), model.ropeScaling),
  );
  const angles = Float32Array.from(
    { length: model.contextTokens * pairs },
    (_, index) => Math.floor(index / pairs) * (frequencies[index % pairs] as number),
  );
  return { cos: angles.map(Math.cos), sin: angles.map(Math.sin), shape: [model.contextTokens, pairs] };
}

/** Llama 3 slows its long waves by `factor`, keeps its short ones, and blends those between. */
function scaled(frequency: number, scaling: Decoder['ropeScaling']): number {
  if (!scaling) return frequency;
  const turns = (scaling.original_max_position_embeddings * frequency) / (2 * Math.PI);
  const blend = (turns - scaling.low_freq_factor) / (scaling.high_freq_factor - scaling.low_freq_factor);
  const kept = Math.min(1, Math.max(0, blend));
  return frequency * (kept + (1 - kept) / scaling.factor);
}
