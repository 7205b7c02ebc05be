import { createReadStream } from 'node:fs';
import { open } from 'node:fs/promises';
import { extname } from 'node:path';
import { pipeline } from 'node:stream';
import { getSystemErrorMap } from 'node:util';
import { createGunzip } from 'node:zlib';
import { getEncoding } from 'encoding-sniffer/sniffer';
import { InputError, messageOf } from '../../core/errors.ts';
import { LIMITS } from './limits.ts';

const CHUNK_BYTES = 1 << 16;
/** Each read waits for a turn of the event loop, and beside busy workers those are few. */
const READ_BYTES = 8 * CHUNK_BYTES;
const GZIP_SIGNATURE = 0x1f8b;

/** In lower case and without `.gz`: `csv` for `Prices.CSV.gz`. */
export function extensionOf(path: string): string {
  return extname(path.toLowerCase().replace(/\.gz$/, '')).slice(1);
}

/** Why reading a file failed, without the path and system call that Node adds. */
export function causeOf(error: unknown): string {
  const { errno, code, syscall } = error as NodeJS.ErrnoException;
  if (code?.startsWith('Z_')) return `the gzip data is damaged (${messageOf(error)})`;
  return (syscall && errno && getSystemErrorMap().get(errno)?.[1]) || messageOf(error);
}

export async function isGzip(path: string): Promise<boolean> {
  const file = await open(path);
  try {
    return (await file.read(Buffer.alloc(2), 0, 2, 0)).buffer.readUInt16BE() === GZIP_SIGNATURE;
  } finally {
    await file.close();
  }
}

/** A file's bytes, unpacked if it is gzip. */
async function* streamBytes(path: string, bytesPerRead = READ_BYTES): AsyncGenerator<Buffer> {
  const packed = await isGzip(path);
  const file = createReadStream(path, { highWaterMark: bytesPerRead });
  // The pipeline hands an error of either stream to the loop.
  const reads = packed ? pipeline(file, createGunzip({ chunkSize: bytesPerRead }), () => {}) : file;
  let size = 0;
  for await (const bytes of reads) {
    size += bytes.length;
    if (size > Math.max(LIMITS.freelyUnpackedBytes, file.bytesRead * LIMITS.packingRatio)) {
      throw new InputError(`it unpacks to over ${LIMITS.packingRatio} times its size, which is the limit`);
    }
    for (let at = 0; at < bytes.length; at += CHUNK_BYTES) yield bytes.subarray(at, at + CHUNK_BYTES);
  }
}

export async function readHead(path: string): Promise<Buffer> {
  for await (const chunk of streamBytes(path, CHUNK_BYTES)) return chunk;
  return Buffer.alloc(0);
}

export function readBytes(path: string): Promise<Buffer> {
  return wholeDocument(streamBytes(path));
}

export async function wholeDocument(stream: AsyncIterable<Uint8Array> | Uint8Array[]): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of stream) {
    size += chunk.length;
    checkDocumentSize(size);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

export function checkDocumentSize(bytes: number): void {
  if (bytes > LIMITS.documentBytes) {
    throw new InputError(`it holds over ${LIMITS.documentBytes / 1e6} MB, which is the limit; split it`);
  }
}

interface TextOptions {
  encoding?: string | undefined;
  /** A web page may declare its encoding. Any other file can only do so by a byte-order mark. */
  html?: boolean;
}

/** A file's text, with `\n` for every kind of line end. Bytes that are not text in its encoding throw. */
export async function* streamText(path: string, options: TextOptions): AsyncGenerator<string> {
  const encoding = getEncoding(await readHead(path), {
    transportLayerEncodingLabel: options.encoding,
    defaultEncoding: 'utf-8',
    maxBytes: options.html ? 1024 : 3,
  });
  const decoder = new TextDecoder(encoding, { fatal: true });
  let afterReturn = false;
  try {
    for await (const chunk of streamBytes(path)) {
      const text = decoder.decode(chunk, { stream: true });
      yield (afterReturn && text.startsWith('\n') ? text.slice(1) : text).replace(/\r\n?/g, '\n');
      afterReturn = text.endsWith('\r');
    }
    decoder.decode();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ERR_ENCODING_INVALID_ENCODED_DATA') throw error;
    throw new InputError(
      `it is not ${encoding} text; save it as UTF-8, or name its encoding, as in --encoding windows-1252`,
    );
  }
}

export async function readText(path: string, options: TextOptions): Promise<string> {
  let text = '';
  for await (const chunk of streamText(path, options)) {
    checkDocumentSize(text.length + chunk.length);
    text += chunk;
  }
  return text;
}
