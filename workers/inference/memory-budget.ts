import { freemem, totalmem } from 'node:os';
import prettyBytes from 'pretty-bytes';
import { InputError, OutageError } from '../../core/errors.ts';
import { PROFILES } from '../../core/setup.ts';
import { type Decoder, USE_A_SERVER } from './architecture.ts';
import { INT8_GRADES } from './graphs/int8.ts';
import { type Device, isInt8, type Precision } from './host-options.ts';

const FLOAT_BYTES = Float32Array.BYTES_PER_ELEMENT;
/** The runtime, the tokenizer and the activations of one pass. */
const WORKING_BYTES = 500e6;
/** FinBERT, the record and the queues, beyond what they hold when the models are found. */
const REST_OF_PRODUCT_BYTES = 800e6;
/** The agents' questions and replies, which share the key-value cache with the text. */
const QUESTION_TOKENS = 600;
/** macOS counts its caches as used, so what it calls free says little. */
const USABLE_ON_MACOS = 0.75;

interface ModelInUse {
  name: string;
  architecture: Decoder;
  precision: Precision;
  device: Device;
  /** The most tokens of a text, if not the default profile's. */
  textTokens?: number | undefined;
}

/** The memory of one program's agent models, which are all held at once. */
export class MemoryBudget {
  private readonly claims = new Map<string, number>();

  constructor(private readonly measure = machineMemory) {}

  /** Replaces the model's earlier claim. A lack that closing other programs can mend is an outage. */
  claim(model: ModelInUse): void {
    const { name, precision, device } = model;
    const { free, total } = this.measure();
    const beside = [...this.claims].reduce(
      (sum, [other, bytes]) => (other === name ? sum : sum + bytes),
      REST_OF_PRODUCT_BYTES,
    );
    const needed = bytesNeeded(model);
    if (needed + beside <= free) return void this.claims.set(name, needed);
    const fitsInInt8 = device === 'cpu' && bytesNeeded({ ...model, precision: 'int8' }) + beside <= free;
    const ways = `${fitsInInt8 ? 'pass --precision int8 to skip its comparison with fp32' : 'name a smaller model'}, or ${USE_A_SERVER}`;
    const need =
      `${name} needs about ${prettyBytes(needed)} of memory in ${precision}, ` +
      `beside ${prettyBytes(beside)} for the rest of Tribunal`;
    if (needed + beside > total)
      throw new InputError(`${need}, and this machine has ${prettyBytes(total)}; ${ways}.`);
    throw new OutageError(`${need}, and only ${prettyBytes(free)} is free; close other programs, ${ways}.`);
  }
}

/** A container's own count of what it uses includes cached files, so only this process is taken off its limit. */
function machineMemory(): { free: number; total: number } {
  const total = Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);
  const free = process.platform === 'darwin' ? total * USABLE_ON_MACOS : freemem();
  return { total, free: Math.min(free, total - process.memoryUsage.rss()) };
}

/** To build the model and to run it. At run time only the embeddings in use are read from disk. */
function bytesNeeded({ architecture: model, precision, device, textTokens }: ModelInUse): number {
  const attention = 2 * (model.heads + model.keyHeads) * model.headWidth;
  const layer = model.width * (attention + 3 * model.innerWidth);
  const head = model.width * model.vocabulary;
  const cached = Math.min(
    (textTokens ?? PROFILES.default.budget.embedded) + QUESTION_TOKENS,
    model.contextTokens,
  );
  const cache = 2 * model.layers * model.keyHeads * model.headWidth * cached * FLOAT_BYTES;
  const running = (model.layers * layer + head) * bytesPerWeight(precision, device) + cache;
  // A build holds a layer and the head in fp32, both as they were read and as they are written.
  const building = 2 * (layer + head) * FLOAT_BYTES;
  return Math.max(running, building) + WORKING_BYTES;
}

function bytesPerWeight(precision: Precision, device: Device): number {
  if (isInt8(precision)) return 1 + INT8_GRADES[precision].exactShare * FLOAT_BYTES;
  // A CPU widens fp16 weights to use them.
  return precision === 'fp16' && device !== 'cpu' ? FLOAT_BYTES / 2 : FLOAT_BYTES;
}
