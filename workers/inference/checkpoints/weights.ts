import { open, stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import { z } from 'zod';
import { InputError, messageOf } from '../../../core/errors.ts';
import { elementCount, type StoredTensor, toFloats } from './stored-tensor.ts';
import { readTorchPickle } from './torch-pickle.ts';

/** A checkpoint's vectors and matrices by name, read one at a time. */
export interface Weights {
  has(name: string): boolean;
  read(name: string, shape: number[]): Promise<Float32Array>;
}

const LENGTH_BYTES = 8;
const MAX_HEADER_BYTES = 100e6;
const MAX_READ_BYTES = 2 ** 30;
const entry = z.object({
  dtype: z.string(),
  shape: z.array(z.int()),
  data_offsets: z.tuple([z.int().nonnegative(), z.int()]),
});

export async function openWeights(paths: string[]): Promise<Weights> {
  const tensors = new Map<string, { path: string; tensor: StoredTensor }>();
  for (const path of paths) {
    const reader = path.endsWith('.safetensors') ? readSafetensors : readTorchPickle;
    for (const [name, tensor] of await reading(path, () => reader(path))) {
      // Early BERT checkpoints keep TensorFlow's names for a layer norm's two vectors.
      tensors.set(name.replace(/\.gamma$/, '.weight').replace(/\.beta$/, '.bias'), { path, tensor });
    }
  }
  return {
    has: (name) => tensors.has(name),
    async read(name, shape) {
      const found = tensors.get(name);
      if (!found || String(found.tensor.shape) !== String(shape)) {
        const problem = found ? `is [${found.tensor.shape}] and not [${shape}]` : 'is missing';
        throw new InputError(
          `The weights in ${dirname(paths[0] ?? '')} do not fit their config.json, as ${name} ${problem}; ` +
            'use the files of one model.',
        );
      }
      return reading(found.path, async () => {
        const values = await found.tensor.read();
        if (values.length !== elementCount(shape)) throw new Error(`${name} has the wrong length`);
        return values;
      });
    },
  };
}

async function reading<T>(path: string, read: () => Promise<T>): Promise<T> {
  try {
    return await read();
  } catch (error) {
    throw new InputError(
      `${path} cannot be read (${messageOf(error)}); copy the model again, with git-lfs if you cloned it.`,
    );
  }
}

async function readSafetensors(path: string): Promise<Map<string, StoredTensor>> {
  const { size } = await stat(path);
  const headerBytes = Number((await readRange(path, 0, LENGTH_BYTES)).readBigUInt64LE());
  if (headerBytes > MAX_HEADER_BYTES) throw new Error('it is not in the safetensors format');
  const { __metadata__, ...header } = JSON.parse(String(await readRange(path, LENGTH_BYTES, headerBytes)));
  const dataStart = LENGTH_BYTES + headerBytes;
  const tensors = new Map<string, StoredTensor>();
  for (const [name, described] of Object.entries(header)) {
    const {
      dtype,
      shape,
      data_offsets: [start, end],
    } = entry.parse(described);
    if (dataStart + end > size) throw new Error('it is cut short');
    const read = async (): Promise<Float32Array> =>
      toFloats(await readRange(path, dataStart + start, end - start), dtype);
    tensors.set(name, { shape, read });
  }
  return tensors;
}

async function readRange(path: string, start: number, length: number): Promise<Buffer> {
  const bytes = Buffer.allocUnsafeSlow(length);
  const file = await open(path);
  try {
    for (let done = 0; done < length; ) {
      const { bytesRead } = await file.read(
        bytes,
        done,
        Math.min(length - done, MAX_READ_BYTES),
        start + done,
      );
      if (bytesRead === 0) throw new Error('it is cut short');
      done += bytesRead;
    }
    return bytes;
  } finally {
    await file.close();
  }
}
