import { EventEmitter } from 'node:events';
import type { Dispatcher } from 'undici';
import { InputError, rootCauseOf } from '../../core/errors.ts';
import { jsonOrNull } from '../../core/json.ts';
import { outgoingDispatcher } from '../proxy.ts';
import { retryAfterMs } from '../retry-after.ts';

export interface Endpoint {
  url: string;
  key: string | undefined;
  timeoutSeconds: number;
}

/** A request that did not give JSON. `status` is undefined when no reply came. */
export class RequestFailure extends Error {
  override name = 'RequestFailure';
  readonly status: number | undefined;
  readonly retryAfterMs: number | undefined;

  constructor(message: string, status?: number, retryAfter?: string) {
    super(message);
    this.status = status;
    this.retryAfterMs = retryAfterMs(retryAfter);
  }
}

/**
 * JSON over HTTP to one OpenAI-compatible server. No message from here holds the key. It follows no redirect, so a
 * prompt goes only to the address that was given.
 */
export class ServerConnection {
  /** Safe to show and to store. */
  readonly address: string;
  /** Where the server's own routes are, such as `/tokenize`: the address less its `/v1`. */
  readonly root: string;
  private readonly endpoint: Endpoint;
  private readonly url: URL;
  private readonly headers: Record<string, string>;
  // undici would give up after 300 s without headers, whatever the timeout.
  private readonly dispatcher = outgoingDispatcher({ headersTimeout: 0, bodyTimeout: 0 });

  constructor(endpoint: Endpoint) {
    this.url = parseAddress(endpoint.url);
    this.endpoint = endpoint;
    this.address =
      this.url.origin + (this.url.pathname.replace(/(\/chat\/completions|\/models)?\/*$/, '') || '/v1');
    this.root = this.address.replace(/\/v1$/, '');
    this.headers = {
      accept: 'application/json',
      'content-type': 'application/json',
      'user-agent': 'tribunal',
      authorization: `Bearer ${endpoint.key ?? 'none'}`,
    };
  }

  /**
   * A GET, or a POST when there is a body, which may be JSON already. `route` follows the address, unless it begins
   * with the root. The timeout covers the reply's body too.
   */
  async request(
    route: string,
    body: object | Buffer | undefined,
    signal: AbortSignal,
    seconds = this.endpoint.timeoutSeconds,
  ): Promise<unknown> {
    signal.throwIfAborted();
    // undici takes an emitter for a signal, which costs far less than an AbortController.
    const cancel = new EventEmitter();
    let isLate = false;
    const abort = (): void => void cancel.emit('abort');
    const timer = setTimeout(() => {
      isLate = true;
      abort();
    }, seconds * 1000);
    signal.addEventListener('abort', abort);
    let reply: Dispatcher.ResponseData | undefined;
    try {
      const { origin, search } = this.url;
      reply = await this.dispatcher.request({
        origin,
        path: (route.startsWith('/') ? this.address + route : route).slice(origin.length) + search,
        method: body ? 'POST' : 'GET',
        headers: this.headers,
        body: body && (Buffer.isBuffer(body) ? body : JSON.stringify(body)),
        signal: cancel,
      });
      const text = await reply.body.text();
      if (reply.statusCode < 300) return jsonOrNull(text);
      throw new Error(`${reply.statusCode} ${complaintIn(text)}`);
    } catch (error) {
      signal.throwIfAborted();
      if (isLate) throw new RequestFailure(`no reply within ${seconds} s`);
      throw new RequestFailure(
        this.withoutKey(rootCauseOf(error)).replace(/\s+/g, ' ').slice(0, 300),
        reply && reply.statusCode >= 300 ? reply.statusCode : undefined,
        reply?.headers['retry-after']?.toString(),
      );
    } finally {
      clearTimeout(timer);
      signal.removeEventListener('abort', abort);
    }
  }

  close(): Promise<void> {
    return this.dispatcher.destroy();
  }

  private withoutKey(message: string): string {
    return this.endpoint.key ? message.replaceAll(this.endpoint.key, '[key]') : message;
  }
}

/** Most servers put the message under `error`. SGLang and older vLLM put it at the top, and a proxy sends a page. */
function complaintIn(text: string): string {
  const body = Object(jsonOrNull(text));
  const message = [body.error?.message, body.error, body.message].find((part) => typeof part === 'string');
  return message ?? (text || 'with no message');
}

function parseAddress(address: string): URL {
  const url = URL.parse(address);
  if (url?.username || url?.password) {
    throw new InputError("the model server's address holds a password; give the key with TRIBUNAL_LLM_KEY.");
  }
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw new InputError(`"${address}" is not an HTTP address; write it like http://localhost:8000/v1.`);
  }
  return url;
}
