import { totalmem } from 'node:os';
import prettyBytes from 'pretty-bytes';
import { InputError } from '../../core/errors.ts';
import { type Decoder, MAX_CONTEXT_TOKENS, USE_A_SERVER } from './architecture.ts';
import type { HostOptions, Precision } from './host-options.ts';

/** A CPU widens fp16 weights to use them. */
const BYTES_PER_WEIGHT: Record<Precision, number> = { fp32: 4, fp16: 4, int8: 1.25 };
/** The runtime, the tokenizer and the activations of one pass. */
const WORKING_BYTES = 800e6;

/** Embeddings are left out: only the rows in use are ever read from disk. */
function bytesNeeded(model: Decoder, precision: Precision): number {
  const attention = 2 * (model.heads + model.keyHeads) * model.headWidth;
  const weights = model.width * (model.layers * (attention + 3 * model.innerWidth) + model.vocabulary);
  const cache = 2 * model.layers * model.keyHeads * model.headWidth * MAX_CONTEXT_TOKENS;
  return weights * BYTES_PER_WEIGHT[precision] + cache * Float32Array.BYTES_PER_ELEMENT + WORKING_BYTES;
}

/** `auto` needs room for fp32, against which it checks int8. */
export function requireMemory(
  name: string,
  model: Decoder,
  precision: HostOptions['precision'],
  available = Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY),
): void {
  const needed = bytesNeeded(model, precision === 'int8' ? 'int8' : 'fp32');
  if (needed <= available) return;
  const other = bytesNeeded(model, 'int8') <= available ? 'pass --precision int8' : 'name a smaller model';
  throw new InputError(
    `${name} needs about ${prettyBytes(needed)} of memory and this machine has ${prettyBytes(available)}; ` +
      `${other}, or ${USE_A_SERVER}.`,
  );
}
