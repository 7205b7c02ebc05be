import { open, stat } from 'node:fs/promises';
import { z } from 'zod';
import { type StoredTensor, toFloats } from './stored-tensor.ts';

const LENGTH_BYTES = 8;
const MAX_HEADER_BYTES = 100e6;
const MAX_READ_BYTES = 2 ** 30;
const entry = z.object({
  dtype: z.string(),
  shape: z.array(z.int()),
  data_offsets: z.tuple([z.int().nonnegative(), z.int()]),
});

export async function readSafetensors(path: string): Promise<Map<string, StoredTensor>> {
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
