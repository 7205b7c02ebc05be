import { brotliCompressSync, brotliDecompressSync, constants } from 'node:zlib';

// Apart from the queries, so that the process which cleans texts loads no database code.

export function packSource(body: string): Buffer {
  return brotliCompressSync(body, { params: { [constants.BROTLI_PARAM_QUALITY]: 1 } });
}

export function unpackSource(packed: Uint8Array): string {
  return brotliDecompressSync(packed).toString();
}
