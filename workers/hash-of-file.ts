import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';

export async function hashOfFile(
  path: string,
  signal?: AbortSignal,
  hash = createHash('sha256'),
): Promise<string> {
  for await (const chunk of createReadStream(path, { signal, highWaterMark: 2 ** 20 })) hash.update(chunk);
  return hash.digest('hex');
}
