import { statSync } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import { InputError } from '../../../core/errors.ts';
import { hashOf, hashOfValue } from '../../../core/hash.ts';
import { hashOfFile } from '../../hash-of-file.ts';
import { readNote, writeNote } from '../cache-files.ts';
import type { HostOptions } from '../host-options.ts';
import type { Checkpoint } from './checkpoint.ts';
import { hubCheckpoint } from './hub-checkpoint.ts';

const HUB_NAME = /^(?<name>\w[\w.-]*\/\w[\w.-]*)(?:@(?<revision>\w[\w./-]*))?$/;

const ALWAYS_HASH_BELOW_BYTES = 4e6;

export async function findCheckpoint(nameOrFolder: string, options: HostOptions): Promise<Checkpoint> {
  const onDisk = statSync(nameOrFolder, { throwIfNoEntry: false });
  if (onDisk?.isDirectory()) return folderCheckpoint(nameOrFolder, options);
  if (onDisk)
    throw new InputError(`${nameOrFolder} is a file; name the folder that holds the model's config.json.`);
  const { name, revision = 'main' } = HUB_NAME.exec(nameOrFolder)?.groups ?? {};
  if (name) return hubCheckpoint(name, revision, options);
  throw new InputError(
    `There is no model folder ${nameOrFolder}; name a folder, or a model on the hub as OWNER/NAME.`,
  );
}

/** Named and versioned by content alone, so that a copy on another host is the same model. */
async function folderCheckpoint(path: string, options: HostOptions): Promise<Checkpoint> {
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
