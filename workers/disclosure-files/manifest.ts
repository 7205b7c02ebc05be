import { existsSync } from 'node:fs';
import { basename, dirname, resolve, sep } from 'node:path';
import type { Problem } from '../../core/disclosure/disclosure.ts';
import { InputError } from '../../core/errors.ts';
import { quoted } from '../../core/quoted.ts';
import type { ListedFile } from '../tables/list-files.ts';
import { attempt, readTable, unusable } from '../tables/read-table.ts';
import { detailsIn, disclosureTable, untimedDetailsIn } from './detail-columns.ts';
import type { Details } from './details.ts';
import type { DisclosureRow } from './disclosure-headers.ts';
import type { ReadSettings } from './input-settings.ts';

const MANIFEST_NAME = /^manifest\.(?:csv|tsv|xlsx|jsonl?|parquet)(?:\.gz)?$/i;

/** A file's row, or that row's problem. A filing has its own time, so a bad one in its row does no harm. */
export type ManifestEntry = Record<'filing' | 'document', Details | Problem>;

/** What the manifests say about the input files. All paths are absolute. */
interface Manifests {
  entries: Map<string, ManifestEntry>;
  /** Each manifest, with the problems of its rows that belong to no input file. */
  strays: Map<string, Problem[]>;
}

/** Reads `--manifest`, or else every input file that is called `manifest`. */
export async function readManifests(files: ListedFile[], settings: ReadSettings): Promise<Manifests> {
  const paths = files.map((file) => file.path);
  const manifests: Manifests = { entries: new Map(), strays: new Map() };
  const own = settings.manifest
    ? [settings.manifest]
    : paths.filter((path) => MANIFEST_NAME.test(basename(path)));
  const find = fileFinder(own.length > 0 ? paths : []);
  for (const path of own) await readManifest(path, settings, find, manifests);
  return manifests;
}

async function readManifest(
  path: string,
  settings: ReadSettings,
  find: FindFile,
  into: Manifests,
): Promise<void> {
  function enter(row: DisclosureRow): void {
    const name = row.text('file')?.replaceAll('\\', '/');
    if (!name) throw row.error('file', 'is empty');
    const file = find(name, dirname(path));
    // One manifest can serve runs on parts of a collection.
    if (!file && settings.manifest && existsSync(resolve(dirname(path), name))) return;
    if (!file)
      throw row.error('file', 'is not among the input files; give the folder that holds it as input');
    if (into.entries.has(file)) throw row.error('file', 'has a row already, and only that one is used');
    into.entries.set(file, {
      filing: attempt(row, () => untimedDetailsIn(row)),
      document: attempt(row, () => detailsIn(row, settings)),
    });
  }

  const strays: Problem[] = [];
  let usable = false;
  for await (const row of readTable(path, disclosureTable('file', settings))) {
    usable ||= !('problem' in row);
    const stray = 'problem' in row ? row : attempt(row, () => enter(row));
    if (stray) strays.push(stray);
  }
  if (strays[0] && !usable) throw unusable('manifest', strays[0]);
  into.strays.set(resolve(path), strays);
}

type FindFile = (name: string, folder: string) => string | undefined;

/** A name counts from the manifest's folder. Failing that, it may be how exactly one input's path ends. */
function fileFinder(paths: string[]): FindFile {
  const absolute = new Set(paths.map((path) => resolve(path)));
  const byEnding = new Map<string, string | null>();
  for (const path of absolute) {
    const parts = path.normalize().toLowerCase().split(sep);
    for (let start = 1; start < parts.length; start++) {
      const ending = parts.slice(start).join('/');
      byEnding.set(ending, byEnding.has(ending) ? null : path);
    }
  }
  return (name, folder) => {
    const exact = resolve(folder, name);
    if (absolute.has(exact)) return exact;
    if (existsSync(exact)) return undefined;
    const match = byEnding.get(name.normalize().toLowerCase().replace(/^\.\//, ''));
    if (match === null)
      throw new InputError(`several input files are called ${quoted(name)}; add its folder`);
    return match;
  };
}
