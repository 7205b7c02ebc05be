import { readdir, realpath, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { InputError } from '../../core/errors.ts';
import { causeOf } from './file-content.ts';
import { LIMITS } from './limits.ts';

export interface ListedFile {
  path: string;
  bytes: number;
  /** Why something in a folder cannot be read, such as a broken link. */
  problem?: string;
}

// Hidden files, Office's lock files, and what Windows and macOS leave in folders and archives.
const CLUTTER = /^(?:\.|~\$|(?:__MACOSX|Thumbs\.db|desktop\.ini)$)/i;

/**
 * The files at and under these paths, each once, with a folder's entries in the order of their names.
 * What `skip` names is left out of folders, but not if it is one of `paths`.
 */
export async function listFiles(paths: string[], skip: string[] = []): Promise<ListedFile[]> {
  const skipped = new Set(await Promise.all(skip.map((path) => realpath(path).catch(() => path))));
  const seen = new Set<string>();
  const files: ListedFile[] = [];

  /** Whether there is a file here, be it one that is already listed. `unlinked` is its real path, if that is known. */
  async function visit(path: string, depth: number, unlinked?: string): Promise<boolean> {
    const stats = await stat(path);
    if (!stats.isFile() && !stats.isDirectory()) throw new InputError('it is a pipe or a device, not a file');
    const real = unlinked ?? (await realpath(path));
    if (depth > 0 && skipped.has(real)) return false;
    if (seen.has(real)) return true;
    seen.add(real);
    if (stats.isFile()) return files.push({ path, bytes: stats.size }) > 0;
    if (depth >= LIMITS.depth)
      throw new InputError(`folders nest over ${LIMITS.depth} deep, which is the limit`);
    let found = false;
    const entries = (await readdir(path, { withFileTypes: true })).filter(({ name }) => !CLUTTER.test(name));
    for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
      const [inner, innerReal] = [join(path, entry.name), join(real, entry.name)];
      const failed = (error: unknown): boolean =>
        files.push({ path: inner, bytes: 0, problem: causeOf(error) }) > 0;
      if (await visit(inner, depth + 1, entry.isSymbolicLink() ? undefined : innerReal).catch(failed))
        found = true;
    }
    return found;
  }

  for (const path of paths) {
    const found = await visit(path, 0).catch((error: unknown) => {
      throw new InputError(`Cannot read ${path}: ${causeOf(error)}; check the path.`);
    });
    if (!found) throw new InputError(`The folder ${path} holds no files to read; check the path.`);
  }
  return files;
}
