import { readdir, stat } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import { hashOf, hashOfValue } from '../../../core/hash.ts';
import { hashOfFile } from '../../hash-of-file.ts';
import { readNote, writeNote } from '../cache-files.ts';
import type { HostOptions } from '../host-options.ts';
import type { Checkpoint } from './checkpoint.ts';

const ALWAYS_HASH_BELOW_BYTES = 4e6;

/** Named and versioned by content alone, so that a copy on another host is the same model. */
export async function folderCheckpoint(path: string, options: HostOptions): Promise<Checkpoint> {
  const folder = resolve(path);
  return {
    name: basename(folder),
    files: await readdir(folder),
    folder,
    fetch: async () => {},
    async revision(files) {
      const hashes: Record<string, string> = {};
      for (const file of files) hashes[file] = await contentHash(join(folder, file), options);
      return hashOfValue(hashes);
    },
  };
}

/** A large file is read again only after a write, which always moves its change time. */
async function contentHash(path: string, { cacheDir, signal }: HostOptions): Promise<string> {
  const { size, ino, mtimeNs, ctimeNs } = await stat(path, { bigint: true });
  if (size < ALWAYS_HASH_BELOW_BYTES) return hashOfFile(path, signal);
  const note = join(cacheDir, 'hashes', `${hashOf([path, size, ino, mtimeNs, ctimeNs].join())}.json`);
  const known = await readNote<string>(note);
  if (known) return known;
  const hash = await hashOfFile(path, signal);
  await writeNote(note, hash);
  return hash;
}
