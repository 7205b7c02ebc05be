import { createHash } from 'node:crypto';
import { existsSync, statSync } from 'node:fs';
import { open, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { listFiles, modelInfo } from '@huggingface/hub';
import prettyBytes from 'pretty-bytes';
import { fetch } from 'undici';
import { InputError, OutageError, rootCauseOf } from '../../../core/errors.ts';
import { outgoingDispatcher } from '../../clients/proxy.ts';
import { exclusively } from '../../file-lock.ts';
import { hashOfFile } from '../../hash-of-file.ts';
import { retrying } from '../../repeat.ts';
import { readNote, writeNote } from '../cache-files.ts';
import type { HostOptions } from '../host-options.ts';
import type { Checkpoint } from './checkpoint.ts';

const QUIET_BELOW_BYTES = 1e6;
const FRUITLESS_TRIES = 4;

const LISTING_TIMEOUT_MS = 30_000;

interface HubFile {
  size: number;
  /** The hub gives SHA-256 for large files, and git's own SHA-1 for the rest. */
  checksum: { kind: 'sha256' | 'git'; value: string };
}

interface PinnedCommit {
  commit: string;
  files: Record<string, HubFile>;
}

/** The first look pins the commit. The hub is not asked again, so results stay put and work offline. */
export async function hubCheckpoint(
  name: string,
  revision: string,
  options: HostOptions,
): Promise<Checkpoint> {
  const hub = new HubClient(name, options);
  const home = join(options.cacheDir, 'hub', name.replace('/', '--'));
  const pinOf = (reference: string): string => join(home, `${encodeURIComponent(reference)}.json`);
  async function pin(listed: string): Promise<PinnedCommit> {
    const found = await hub.list(listed);
    for (const reference of [found.commit, revision]) await writeNote(pinOf(reference), found);
    return found;
  }
  let { commit, files } = (await readNote<PinnedCommit>(pinOf(revision))) ?? (await pin(revision));
  const folder = join(home, commit);
  const missingOf = (wanted: string[]): Download[] =>
    Object.entries(files)
      .filter(([file]) => wanted.includes(file) && !existsSync(join(folder, file)))
      .map(([file, facts]) => ({ ...facts, commit, file, path: join(folder, file) }));

  async function fetchMissing(wanted: string[]): Promise<void> {
    if (missingOf(wanted).some(isMasked)) ({ files } = await pin(commit));
    const missing = missingOf(wanted);
    if (missing.some(isMasked)) throw hub.gated();
    const total = missing.reduce((sum, { size }) => sum + size, 0);
    const shown = total >= QUIET_BELOW_BYTES;
    if (shown) options.say(`Downloading ${name} (${prettyBytes(total)}) to ${home}`);
    let finished = 0;
    for (const wantedFile of missing) {
      const onBytes = (bytes: number): void => {
        if (shown)
          options.onProgress({ label: `download ${name}`, done: finished + bytes, total, unit: 'bytes' });
      };
      await exclusively(wantedFile.path, options.signal, async () => {
        if (!existsSync(wantedFile.path)) await download(hub, wantedFile, onBytes, options.signal);
      });
      onBytes(wantedFile.size);
      finished += wantedFile.size;
    }
  }

  return { name, files: Object.keys(files), folder, fetch: fetchMissing, revision: async () => commit };
}

/** The hub lists a gated model to anyone, but with asterisks for checksums until the caller has access. */
function isMasked({ checksum }: HubFile): boolean {
  return checksum.value.includes('*');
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
  let [held, fruitlessTries] = [sizeOf(partial), 0];
  const waitAfter = (error: unknown): number | undefined => {
    if (sizeOf(partial) <= held) fruitlessTries++;
    held = sizeOf(partial);
    // fetch reports a connection that broke as a TypeError.
    return error instanceof TypeError && fruitlessTries < FRUITLESS_TRIES ? 0 : undefined;
  };
  await retrying(signal, () => receive(hub, wanted, partial, onBytes), waitAfter).catch((error) => {
    throw hub.failure(error);
  });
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

/** The requests for one model. Every failure is an InputError or an OutageError that names the model. */
export class HubClient {
  private readonly hubUrl: string;
  private readonly dispatcher = outgoingDispatcher();

  constructor(
    readonly name: string,
    private readonly options: HostOptions,
  ) {
    this.hubUrl = options.hub.endpoint.replace(/\/+$/, '');
  }

  async list(revision: string): Promise<PinnedCommit> {
    const signal = AbortSignal.any([this.options.signal, AbortSignal.timeout(LISTING_TIMEOUT_MS)]);
    const access = { hubUrl: this.hubUrl, fetch: (url: unknown) => this.get(String(url), {}, signal) };
    try {
      const { sha } = await modelInfo({ ...access, name: this.name, revision, additionalFields: ['sha'] });
      if (!/^[0-9a-f]{40}$/.test(sha)) throw new Error('its answer names no commit');
      const files: PinnedCommit['files'] = {};
      const repo = { type: 'model', name: this.name } as const;
      for await (const { type, path, size, oid, lfs } of listFiles({ ...access, repo, revision: sha })) {
        if (type !== 'file' || /[/\\]/.test(path)) continue;
        files[path] = { size, checksum: { kind: lfs ? 'sha256' : 'git', value: lfs?.oid ?? oid ?? '' } };
      }
      return { commit: sha, files };
    } catch (error) {
      throw this.failure(error);
    }
  }

  /** The answer is 206 if the hub starts at `offset`, and 200 if it starts over. */
  open(commit: string, file: string, offset: number): Promise<Response> {
    const url = `${this.hubUrl}/${this.name}/resolve/${commit}/${encodeURIComponent(file)}`;
    return this.get(url, offset > 0 ? { range: `bytes=${offset}-` } : {}, this.options.signal);
  }

  failure(error: unknown): unknown {
    if (this.options.signal.aborted) return this.options.signal.reason;
    if (error instanceof InputError || error instanceof OutageError) return error;
    return this.outage(rootCauseOf(error));
  }

  outage(cause: string, fix = 'try again, or name a folder that holds the model'): OutageError {
    const host = URL.canParse(this.hubUrl) ? new URL(this.hubUrl).host : 'HF_ENDPOINT';
    return new OutageError(`${this.name} cannot be downloaded from ${host} (${cause}); ${fix}.`);
  }

  gated(): OutageError {
    return this.outage('the model is gated', 'accept its terms on the hub, and set HF_TOKEN');
  }

  private async get(url: string, headers: Record<string, string>, signal: AbortSignal): Promise<Response> {
    const { token, offline } = this.options.hub;
    if (offline)
      throw this.outage('HF_HUB_OFFLINE is set', 'unset it, or name a folder that holds the model');
    // fetch drops the token when a redirect leaves the hub's origin.
    const toHub = token && url.startsWith(`${this.hubUrl}/`);
    const response = (await fetch(url, {
      headers: toHub ? { ...headers, authorization: `Bearer ${token}` } : headers,
      dispatcher: this.dispatcher,
      signal,
    })) as Response;
    if (response.ok) return response;
    await response.body?.cancel();
    throw this.refusal(response);
  }

  private refusal({ status, headers }: Response): Error {
    if (headers.get('x-error-code') === 'GatedRepo') return this.gated();
    if (status === 401 && headers.get('x-error-message')?.includes('Invalid credentials')) {
      return this.outage('the token was refused', 'correct or unset HF_TOKEN');
    }
    // To a caller without a token, the hub says 401 of private and unknown models alike.
    if (status === 404 || status === 401) {
      const what = headers.get('x-error-code') === 'RevisionNotFound' ? 'has no such revision' : 'is not';
      return new InputError(
        `${this.name} ${what} on the model hub, and is not a folder here; ` +
          'check the name, or set HF_TOKEN if the model is private.',
      );
    }
    return this.outage(`HTTP ${status}`);
  }
}
