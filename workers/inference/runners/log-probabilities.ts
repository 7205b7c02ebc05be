/** log(sum(exp(logits))): subtracting it turns logits into log-probabilities. */
export function logSumExp(logits: Float32Array | number[]): number {
  let largest = Number.NEGATIVE_INFINITY;
  for (const logit of logits) largest = Math.max(largest, logit);
  let sum = 0;
  for (const logit of logits) sum += Math.exp(logit - largest);
  if (!Number.isFinite(sum)) throw new Error('The model gave no finite scores; its weights are damaged.');
  return largest + Math.log(sum);
}

export function softmax(logits: Float32Array | number[]): number[] {
  const total = logSumExp(logits);
  return Array.from(logits, (logit) => Math.exp(logit - total));
}

/** A tie goes to the first. */
export function indexOfLargest(values: Float32Array | number[]): number {
  let best = 0;
  for (let i = 1; i < values.length; i++) if ((values[i] as number) > (values[best] as number)) best = i;
  return best;
}
