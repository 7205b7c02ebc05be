import { listFiles, modelInfo } from '@huggingface/hub';
import { fetch } from 'undici';
import { InputError, OutageError, rootCauseOf } from '../../../core/errors.ts';
import { outgoingDispatcher } from '../../clients/proxy.ts';
import type { HostOptions } from '../host-options.ts';

const LISTING_TIMEOUT_MS = 30_000;

export interface HubFile {
  size: number;
  /** The hub gives SHA-256 for large files, and git's own SHA-1 for the rest. */
  checksum: { kind: 'sha256' | 'git'; value: string };
}

export interface Listing {
  commit: string;
  files: Record<string, HubFile>;
}

/** The requests for one model. Every failure is an InputError or an OutageError that names the model. */
export class HubClient {
  readonly name: string;
  private readonly options: HostOptions;
  private readonly hubUrl: string;
  private readonly dispatcher = outgoingDispatcher();

  constructor(name: string, options: HostOptions) {
    this.name = name;
    this.options = options;
    this.hubUrl = options.hub.endpoint.replace(/\/+$/, '');
  }

  async list(revision: string): Promise<Listing> {
    const signal = AbortSignal.any([this.options.signal, AbortSignal.timeout(LISTING_TIMEOUT_MS)]);
    const access = { hubUrl: this.hubUrl, fetch: (url: unknown) => this.get(String(url), {}, signal) };
    try {
      const { sha } = await modelInfo({ ...access, name: this.name, revision, additionalFields: ['sha'] });
      if (!/^[0-9a-f]{40}$/.test(sha)) throw new Error('its answer names no commit');
      const files: Listing['files'] = {};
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
    if (headers.get('x-error-code') === 'GatedRepo') {
      return this.outage('the model is gated', 'accept its terms on the hub, and set HF_TOKEN');
    }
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
