import OpenAI, { APIError, type ClientOptions } from 'openai';
import { Agent } from 'undici';
import { InputError, rootCauseOf } from '../../core/errors.ts';
import { plainFetch } from './plain-fetch.ts';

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

  constructor(message: string, status?: number, retryAfter?: string | null) {
    super(message);
    this.status = status;
    const wait = Number(retryAfter) * 1000 || Date.parse(retryAfter ?? '') - Date.now();
    this.retryAfterMs = wait > 0 ? wait : undefined;
  }
}

class Client extends OpenAI {
  constructor(options: ClientOptions) {
    super(options);
    // They come from OPENAI_CUSTOM_HEADERS, and may be meant for another server.
    this._options.defaultHeaders = undefined;
  }

  // SGLang and older vLLM put the message at the top of the body, where the client would drop it.
  protected override makeStatusError(
    status: number,
    body: object,
    message: string | undefined,
    headers: Headers,
  ): APIError {
    return super.makeStatusError(
      status,
      !body || 'error' in Object(body) ? body : { error: body },
      message,
      headers,
    );
  }
}

/** JSON over HTTP to one OpenAI-compatible server. No message from here holds the key. */
export class ServerConnection {
  /** Safe to show and to store. */
  readonly address: string;
  /** Where the server's own routes are, such as `/tokenize`: the address less its `/v1`. */
  readonly root: string;
  private readonly endpoint: Endpoint;
  private readonly client: OpenAI;
  // Node's own fetch gives up after 300 s without headers, whatever the timeout.
  private readonly dispatcher = new Agent({ headersTimeout: 0, bodyTimeout: 0 });

  constructor(endpoint: Endpoint) {
    const url = parseAddress(endpoint.url);
    this.endpoint = endpoint;
    this.address = url.origin + (url.pathname.replace(/(\/chat\/completions|\/models)?\/*$/, '') || '/v1');
    this.root = this.address.replace(/\/v1$/, '');
    this.client = new Client({
      baseURL: this.address,
      defaultQuery: Object.fromEntries(url.searchParams),
      // Each is set, or the client would send this server what OPENAI_* variables hold for another.
      apiKey: endpoint.key ?? 'none',
      adminAPIKey: null,
      organization: null,
      project: null,
      logLevel: 'off',
      maxRetries: 0,
      timeout: 2 ** 31 - 1,
      fetch: plainFetch(this.dispatcher),
    });
  }

  /** A GET, or a POST when there is a body. The timeout covers the reply's body too. */
  async request(
    path: string,
    body: object | undefined,
    signal: AbortSignal,
    seconds = this.endpoint.timeoutSeconds,
  ): Promise<unknown> {
    signal.throwIfAborted();
    // A signal for each request: the client never removes its listener from the one that it is given.
    const request = new AbortController();
    const abort = (): void => request.abort();
    const timer = setTimeout(abort, seconds * 1000);
    signal.addEventListener('abort', abort);
    try {
      return await this.client.request({ method: body ? 'post' : 'get', path, body, signal: request.signal });
    } catch (error) {
      signal.throwIfAborted();
      if (request.signal.aborted) throw new RequestFailure(`no reply within ${seconds} s`);
      const status = error instanceof APIError ? error.status : undefined;
      const retryAfter = error instanceof APIError ? error.headers?.get('retry-after') : undefined;
      throw new RequestFailure(
        this.withoutKey(rootCauseOf(error)).replace(/\s+/g, ' ').slice(0, 300),
        status,
        retryAfter,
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
