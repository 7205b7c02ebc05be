import { createHash } from 'node:crypto';
import { open } from 'node:fs/promises';

const CHUNK_BYTES = 2 ** 18;

/** Not a stream, whose new buffer for each read costs as much as the hashing. */
export async function hashOfFile(
  path: string,
  signal?: AbortSignal,
  hash = createHash('sha256'),
): Promise<string> {
  const [file, chunk] = [await open(path), Buffer.allocUnsafe(CHUNK_BYTES)];
  try {
    for (;;) {
      signal?.throwIfAborted();
      const { bytesRead } = await file.read(chunk);
      if (bytesRead === 0) return hash.digest('hex');
      hash.update(chunk.subarray(0, bytesRead));
    }
  } finally {
    await file.close();
  }
}
