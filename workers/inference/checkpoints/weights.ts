import { dirname } from 'node:path';
import { InputError, messageOf } from '../../../core/errors.ts';
import { readSafetensors } from './safetensors.ts';
import { elementCount, type StoredTensor } from './stored-tensor.ts';
import { readTorchPickle } from './torch-pickle.ts';

/** A checkpoint's vectors and matrices by name, read one at a time. */
export interface Weights {
  has(name: string): boolean;
  read(name: string, shape: number[]): Promise<Float32Array>;
}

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
