import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import { fetch, type Response } from 'undici';
import type { z } from 'zod';
import { InputError, OutageError, rootCauseOf } from '../../core/errors.ts';
import type { Gate } from '../../db/queue/gates.ts';
import { checkDocumentSize, wholeDocument } from '../tables/file-content.ts';
import { LIMITS } from '../tables/limits.ts';
import { outgoingDispatcher } from './proxy.ts';

const SILENCE_MS = 60_000;
const DOWN_MS = 10_000;
const LONGEST_PAUSE_MS = 86_400_000;
const LONE_SERVER_ERRORS = 2;

export interface HttpReply {
  status: number;
  body: Buffer;
  retryAfterMs: number | undefined;
}

interface ServiceOptions {
  name: string;
  gate: Gate;
  headers: Record<string, string>;
  /** A small page that is always there. It tells a service that is down from a page that is broken. */
  probeUrl: string;
  /** Kept out of every message. */
  secret?: string;
}

/** An outage with no known end, unlike a pause. */
export class ServiceDown extends OutageError {
  constructor(message: string) {
    super(message, { retryAfterMs: DOWN_MS });
  }
}

/** GET requests to a rate-limited service, each in its turn at the gate. */
export class OutsideService {
  private readonly dispatcher = outgoingDispatcher({ headersTimeout: SILENCE_MS, bodyTimeout: SILENCE_MS });
  private serverErrorsInARow = 0;

  constructor(private readonly options: ServiceOptions) {}

  async get(url: string, signal: AbortSignal): Promise<HttpReply> {
    const reply = await this.send(url, signal);
    this.serverErrorsInARow = reply.status >= 500 ? this.serverErrorsInARow + 1 : 0;
    if (this.serverErrorsInARow <= LONE_SERVER_ERRORS) return reply;
    const probe = await this.send(this.options.probeUrl, signal);
    if (probe.status >= 500) {
      throw new ServiceDown(`${this.options.name} is down (${this.describe(probe)}); try again later.`);
    }
    // The probe may be the request that met a block, and the caller must hear of that.
    return probe.status === 429 ? probe : reply;
  }

  /** Stops every worker's requests, and gives the error to throw. */
  async paused(ms: number, cause: string): Promise<OutageError> {
    await this.options.gate.pause(ms, cause);
    return new OutageError(cause, { retryAfterMs: ms });
  }

  unexpected(reply: HttpReply, wanted: string): Error {
    return new Error(`${this.options.name} sent something other than ${wanted} (${this.describe(reply)}).`);
  }

  /** The status, and the title of a page or the start of any other body. */
  describe({ status, body }: HttpReply): string {
    const { secret } = this.options;
    const head = body.toString('utf8', 0, 4096);
    const text = secret ? head.replaceAll(secret, '[token]') : head;
    const gist = /<(?:title|code)>([^<]+)</i.exec(text)?.[1] ?? text;
    const line = gist.replace(/[\s\p{Cc}]+/gu, ' ').trim();
    return `HTTP ${status}: ${line.slice(0, 160) || 'an empty body'}`;
  }

  private async send(url: string, signal: AbortSignal): Promise<HttpReply> {
    const { name, gate, headers } = this.options;
    await gate.turn(signal);
    let response: Response | undefined;
    try {
      // A signal for each request, or listeners would pile up on the caller's.
      response = await fetch(url, {
        headers,
        dispatcher: this.dispatcher,
        signal: AbortSignal.any([signal]),
      });
      const wait = retryAfterMs(response.headers.get('retry-after'));
      const body = await bodyOf(response);
      return { status: response.status, body, retryAfterMs: wait && Math.min(wait, LONGEST_PAUSE_MS) };
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof InputError)
        throw new InputError(`${name}'s reply is too large: ${error.message}.`);
      if (response) throw new Error(`${name}'s reply broke off (${rootCauseOf(error)}).`);
      throw new ServiceDown(
        `cannot reach ${name} at ${new URL(url).origin} (${rootCauseOf(error)}); check the network and the address.`,
      );
    }
  }
}

/** Undefined unless the body is JSON of that shape. */
export function jsonOf<T>(body: Buffer | string, shape: z.ZodType<T>): T | undefined {
  try {
    return shape.parse(JSON.parse(body.toString()));
  } catch {
    return undefined;
  }
}

/** Without its last slash. */
export function baseAddress(address: string, service: string): string {
  const url = URL.parse(address);
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search) {
    throw new InputError(
      `the address given for ${service} is not a plain HTTP address; write it like http://localhost:8080.`,
    );
  }
  return url.origin + url.pathname.replace(/\/$/, '');
}

async function bodyOf(response: Response): Promise<Buffer> {
  checkDocumentSize(Number(response.headers.get('content-length')));
  const body = await wholeDocument(response.body ?? []);
  // EDGAR keeps some files packed, and no header says so.
  const packed = body[0] === 0x1f && body[1] === 0x8b;
  return packed ? promisify(gunzip)(body, { maxOutputLength: LIMITS.documentBytes }) : body;
}

/** The wait that a Retry-After header asks for, in seconds or as a date. */
export function retryAfterMs(header: string | null | undefined): number | undefined {
  const wait = Number(header) * 1000 || Date.parse(header ?? '') - Date.now();
  return wait > 0 ? wait : undefined;
}
