import { createHash } from 'node:crypto';
import { existsSync, statSync } from 'node:fs';
import { open, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import prettyBytes from 'pretty-bytes';
import { hashOfFile } from '../../hash-of-file.ts';
import { exclusively, readNote, writeNote } from '../cache-files.ts';
import type { HostOptions } from '../host-options.ts';
import type { Checkpoint } from './checkpoint.ts';
import { HubClient, type HubFile, type Listing } from './hub-client.ts';

const QUIET_BELOW_BYTES = 1e6;
const FRUITLESS_TRIES = 4;

/** The first look pins the commit. The hub is not asked again, so results stay put and work offline. */
export async function hubCheckpoint(
  name: string,
  revision: string,
  options: HostOptions,
): Promise<Checkpoint> {
  const hub = new HubClient(name, options);
  const home = join(options.cacheDir, 'hub', name.replace('/', '--'));
  const pinOf = (reference: string): string => join(home, `${encodeURIComponent(reference)}.json`);
  let listing = await readNote<Listing>(pinOf(revision));
  if (!listing) {
    listing = await hub.list(revision);
    for (const reference of [listing.commit, revision]) await writeNote(pinOf(reference), listing);
  }
  const { commit, files } = listing;
  const folder = join(home, commit);

  async function fetchMissing(wanted: string[]): Promise<void> {
    const missing = Object.entries(files)
      .filter(([file]) => wanted.includes(file) && !existsSync(join(folder, file)))
      .map(([file, facts]) => ({ ...facts, commit, file, path: join(folder, file) }));
    const total = missing.reduce((sum, { size }) => sum + size, 0);
    const shown = total >= QUIET_BELOW_BYTES;
    if (shown) options.say(`Downloading ${name} (${prettyBytes(total)}) to ${home}`);
    let finished = 0;
    for (const wantedFile of missing) {
      const onBytes = (bytes: number): void => {
        if (shown)
          options.onProgress({ label: `download ${name}`, done: finished + bytes, total, unit: 'bytes' });
      };
      await exclusively(wantedFile.path, options, async () => {
        if (!existsSync(wantedFile.path)) await download(hub, wantedFile, onBytes, options.signal);
      });
      onBytes(wantedFile.size);
      finished += wantedFile.size;
    }
  }

  return { name, files: Object.keys(files), folder, fetch: fetchMissing, revision: async () => commit };
}

interface Download extends HubFile {
  commit: string;
  file: string;
  path: string;
}

/** Goes on from whatever an earlier try or run left. Only a file with the hub's checksum gets its name. */
async function download(
  hub: HubClient,
  wanted: Download,
  onBytes: (bytes: number) => void,
  signal: AbortSignal,
): Promise<void> {
  const partial = `${wanted.path}.partial`;
  for (let fruitlessTries = 0; ; ) {
    const held = sizeOf(partial);
    try {
      await receive(hub, wanted, partial, onBytes);
      break;
    } catch (error) {
      if (sizeOf(partial) <= held) fruitlessTries++;
      // fetch reports a connection that broke as a TypeError.
      if (!(error instanceof TypeError) || fruitlessTries === FRUITLESS_TRIES) throw hub.failure(error);
    }
  }
  const { kind, value } = wanted.checksum;
  const hash = kind === 'git' ? createHash('sha1').update(`blob ${wanted.size}\0`) : createHash('sha256');
  if ((await hashOfFile(partial, signal, hash)) !== value) {
    await rm(partial);
    throw hub.outage(`${wanted.file} arrived with the wrong checksum`);
  }
  await rename(partial, wanted.path);
}

function sizeOf(path: string): number {
  return statSync(path, { throwIfNoEntry: false })?.size ?? 0;
}

async function receive(
  hub: HubClient,
  { commit, file, size }: Download,
  partial: string,
  onBytes: (bytes: number) => void,
): Promise<void> {
  const held = sizeOf(partial);
  if (held > 0 && held >= size) return;
  const response = await hub.open(commit, file, held);
  let received = response.status === 206 ? held : 0;
  const output = await open(partial, received > 0 ? 'a' : 'w');
  try {
    for await (const chunk of response.body ?? []) {
      await output.appendFile(chunk);
      received += chunk.length;
      if (received > size) break;
      onBytes(received);
    }
  } finally {
    await output.close();
  }
}
