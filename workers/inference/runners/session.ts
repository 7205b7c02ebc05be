import { availableParallelism } from 'node:os';
import type { Tensor } from 'onnxruntime-node';
import { messageOf } from '../../../core/errors.ts';
import type { Device } from '../host-options.ts';

/** Models of this size gain nothing from more. */
export const CORES = Math.min(availableParallelism(), 16);

export type Feeds = Record<string, { values: Float32Array | number[]; shape: number[] }>;
/** Lists of numbers go in as integers. A pass blocks the thread until it ends. */
export type RunGraph = (feeds: Feeds) => Promise<Record<string, Float32Array>>;

interface SessionOptions {
  threads?: number | undefined;
  /** Reads the weights where they lie on disk: slower, but quick to open, and it needs little memory. */
  inPlace?: boolean;
  /** Outputs that stay on the GPU. Each is the next pass's input `past_NAME`, unless that pass is given another. */
  kept?: string[];
}

/** As the runtime's allocator, CUDA's libraries and WebGPU word it. */
const OUT_OF_MEMORY =
  /failed to allocate|out.?of.?(device.?)?memory|alloc_failed|bad_alloc|exceeds the max|larger than the max|invalid buffer/i;

/** `graph` is a file's path, or the bytes of a graph that has no weights. */
export async function openSession(
  graph: string | Uint8Array,
  device: Device,
  { threads = CORES, inPlace = false, kept = [] }: SessionOptions = {},
): Promise<RunGraph & { close(): Promise<void> }> {
  // The Linux build reports to its maker unless this is set before it loads.
  process.env.ORT_DISABLE_TELEMETRY = '1';
  const runtime = await import('onnxruntime-node');
  const session = await runtime.InferenceSession.create(graph as string, {
    executionProviders: [device],
    ...(kept.length > 0 && {
      preferredOutputLocation: Object.fromEntries(kept.map((name) => [name, 'gpu-buffer'] as const)),
    }),
    intraOpNumThreads: threads,
    // The graphs are written as they should run, and the runtime's own fusions slow them down.
    graphOptimizationLevel: 'basic',
    // A memory plan would be kept for every new length of input.
    enableMemPattern: false,
    logSeverityLevel: 3,
    // On a busy machine, a thread that spins for long takes the core from the one that it waits for.
    extra: {
      session: {
        set_denormal_as_zero: '1',
        disable_prepacking: inPlace ? '1' : '0',
        intra_op: { spin_duration_us: '50' },
      },
    },
  });

  const tensorOf = ({ values, shape }: Feeds[string]): Tensor =>
    Array.isArray(values)
      ? new runtime.Tensor('int64', BigInt64Array.from(values, BigInt), shape)
      : new runtime.Tensor('float32', values, shape);

  const past: Record<string, Tensor> = {};
  const run: RunGraph = async (feeds) => {
    const inputs = Object.entries(feeds).map(([name, feed]) => [name, tensorOf(feed)]);
    const outputs = await session.run({ ...past, ...Object.fromEntries(inputs) });
    for (const name of kept) {
      past[`past_${name}`]?.dispose();
      past[`past_${name}`] = outputs[name] as Tensor;
    }
    const fetched = Object.entries(outputs).filter(([name]) => !kept.includes(name));
    return Object.fromEntries(fetched.map(([name, tensor]) => [name, tensor.data as Float32Array]));
  };
  return Object.assign(run, { close: () => session.release() });
}

/** How many tokens a pass may take. It halves when the device runs out of memory, and stays there. */
export class PassSize {
  constructor(public tokens: number) {}

  /** Runs a pass of `count` items, each of `tokensEach`. Gives nothing if it must be tried again with fewer. */
  async attempt<T>(count: number, tokensEach: number, pass: () => Promise<T>): Promise<T | undefined> {
    try {
      return await pass();
    } catch (error) {
      if (count === 1 || !OUT_OF_MEMORY.test(messageOf(error))) throw error;
      this.tokens = Math.floor(count / 2) * tokensEach;
      return undefined;
    }
  }
}
