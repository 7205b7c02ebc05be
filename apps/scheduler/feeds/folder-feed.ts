import { readdir, stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import type { Disclosure, Found } from '../../../core/disclosure/disclosure.ts';
import { InputError } from '../../../core/errors.ts';
import { unlessInFuture } from '../../../core/market/returns.ts';
import { printable } from '../../../core/report/printable.ts';
import type { Queries } from '../../../db/database.ts';
import { findRoundMembers, loadFileStamps, type Round, storeFileStamps } from '../../../db/live/rounds.ts';
import { findPromoted, sourcesOf } from '../../../db/results/aggregators.ts';
import { storeDisclosures } from '../../../db/runs/disclosures.ts';
import { listInputs } from '../../../workers/disclosure-files/list-inputs.ts';
import { readDisclosures } from '../../../workers/disclosure-files/read-disclosures.ts';
import { pause } from '../../../workers/repeat.ts';
import { causeOf } from '../../../workers/tables/file-content.ts';
import type { ListedFile } from '../../../workers/tables/list-files.ts';
import { importRows, rowChunks, unlessUnservable } from '../../operations/runs/import.ts';
import type { Session } from '../../runtime/connections.ts';
import type { SchedulerSettings } from '../../runtime/settings/services.ts';
import type { Feed, News } from './feed.ts';

/** A file that changes is read again, and gives only the rows and the problems that are new. */
export function folderFeed({ pipeline, lifetime: { signal } }: Session, settings: SchedulerSettings): Feed {
  const { db } = pipeline;
  const folder = resolve(settings.watchFolder as string);
  const listFiles = watchFolder(folder, [settings.signals, settings.dataDir], settings.settle * 1000);
  const manifest = resolve(settings.manifest ?? join(folder, 'manifest.csv'));

  async function look(): Promise<{ all: WatchedFile[]; changed: WatchedFile[]; ready: WatchedFile[] }> {
    const [all, stamps] = [await listFiles(), await loadFileStamps(db)];
    const changed = all.filter(({ path, stamp }) => stamps.get(path) !== stamp);
    // The manifest is read with every file, so all wait while it is being written.
    const held = all.some(({ path, settled }) => path === manifest && !settled);
    return { all, changed, ready: held ? [] : changed.filter(({ settled }) => settled) };
  }

  async function read({ kind }: Round): Promise<News> {
    let seen = await look();
    if (kind !== 'folder' && seen.ready.length < seen.changed.length) {
      await pause(settings.settle * 1000 + 50, signal);
      seen = await look();
    }
    const { all, changed, ready } = seen;
    const waiting = kind === 'folder' ? [] : changed.filter((file) => !ready.includes(file));
    const notices = waiting
      .slice(0, 20)
      .map(({ path }) => `${path} is still being written, and is left for later.`);
    if (ready.length === 0) return { load: null, gaps: [], notices };

    const files = ready.some(({ path }) => path === manifest) ? await withRefused(db, all, ready) : ready;
    const hasManifest = settings.manifest || all.some(({ path }) => path === manifest);
    const readOptions = { ...settings, manifest: hasManifest ? manifest : undefined };
    const rows = (): AsyncIterable<Found> => newRows(db, readDisclosures(files, readOptions));
    if (await isEmpty(rows())) {
      await storeFileStamps(db, ready);
      return { load: null, gaps: [], notices };
    }
    const load: News['load'] = async (run) => {
      await importRows(pipeline, run, rows(), signal);
      await storeFileStamps(db, ready);
    };
    return { load, gaps: [], notices };
  }
  return { read, hasNews: async () => (await look()).ready.length > 0 };
}

async function isEmpty(rows: AsyncIterable<Found>): Promise<boolean> {
  for await (const _ of rows) return false;
  return true;
}

/** A changed manifest may give the time and ticker that an earlier file was refused for. */
async function withRefused(db: Queries, all: WatchedFile[], ready: WatchedFile[]): Promise<WatchedFile[]> {
  const refused = await findRoundMembers(db, { origins: all.map(({ path }) => printable(path)) });
  const paths = new Set([
    ...refused.map(({ origin }) => origin),
    ...ready.map(({ path }) => printable(path)),
  ]);
  return all.filter(({ path, settled }) => settled && paths.has(printable(path)));
}

/** Users' ids need not differ between files, so only a filing is known by its id, and any other row by its content. */
async function* newRows(db: Queries, rows: AsyncIterable<Found>): AsyncGenerator<Found> {
  const { features } = sourcesOf(await findPromoted(db));
  for await (const read of rowChunks(rows)) {
    const chunk = read.map((row) => unlessInFuture(row, Date.now()));
    const found = chunk.flatMap((row): Disclosure[] => ('disclosure' in row ? [row.disclosure] : []));
    const ids = await storeDisclosures(db, found);
    const known = await findRoundMembers(db, {
      ids: found.flatMap(({ accession }) => accession ?? []),
      disclosures: [...ids.values()],
      origins: chunk.flatMap((row) =>
        'problem' in unlessUnservable(row, features) ? printable(row.origin) : [],
      ),
    });
    const had = new Set(
      known.flatMap(({ publicId, disclosure, ticker, origin, excludedReason }) =>
        excludedReason === null
          ? [`id ${publicId}`, `row ${disclosure} ${ticker}`]
          : `bad ${origin} ${excludedReason}`,
      ),
    );
    const keysOf = (row: Found): string[] =>
      'problem' in row
        ? [`bad ${printable(row.origin)} ${printable(row.problem)}`]
        : [
            `row ${ids.get(row.disclosure)} ${row.disclosure.ticker}`,
            ...(row.disclosure.accession ? [`id ${row.disclosure.accession}`] : []),
          ];
    const isKnown = (row: Found): boolean => keysOf(row).some((key) => had.has(key));
    yield* chunk.filter((row) => !isKnown(row) && !isKnown(unlessUnservable(row, features)));
  }
}

// What browsers and transfer programs call a file until it is whole. Hidden files are never listed.
const UNFINISHED = /\.(?:part|partial|filepart|tmp|temp|crdownload|download)$/i;

interface WatchedFile extends ListedFile {
  /** Changes whenever the file does. */
  stamp: string;
  settled: boolean;
}

/** Tells which files have stopped changing, by watching them: a copy may keep its source's old time. */
export function watchFolder(folder: string, skip: string[], settleMs: number): () => Promise<WatchedFile[]> {
  let seen = new Map<string, { stamp: string; since: number }>();
  return async () => {
    await readdir(folder).catch((error) => {
      throw new InputError(`cannot read the folder ${folder} (${causeOf(error)}); check --watch-folder.`);
    });
    // The folder can be read, so a refusal now only says that it is empty.
    const listed = await listInputs([folder], skip).catch((error) =>
      error instanceof InputError ? [] : Promise.reject(error),
    );
    const [before, files] = [seen, [] as WatchedFile[]];
    seen = new Map();
    for (const file of listed.filter(({ path }) => !UNFINISHED.test(path))) {
      const stamp = file.problem ?? (await stampOf(file.path));
      if (stamp === undefined) continue;
      const known = before.get(file.path);
      const sighting = known?.stamp === stamp ? known : { stamp, since: performance.now() };
      seen.set(file.path, sighting);
      files.push({ ...file, stamp, settled: performance.now() - sighting.since >= settleMs });
    }
    return files;
  };
}

/** With the time of the last change of any kind, so that mending a file's permissions counts. Undefined if it has gone. */
function stampOf(path: string): Promise<string | undefined> {
  return stat(path).then(
    ({ size, ctimeMs }) => `${size} ${ctimeMs}`,
    () => undefined,
  );
}
