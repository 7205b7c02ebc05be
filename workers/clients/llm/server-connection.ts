import { Readable } from 'node:stream';
import { APIConnectionTimeoutError, type APIError, type ClientOptions, OpenAI } from 'openai';
import { type Dispatcher, errors, request } from 'undici';
import { z } from 'zod';
import { InputError, rootCauseOf } from '../../../core/errors.ts';
import { jsonOf } from '../outside-service.ts';
import { outgoingDispatcher } from '../proxy.ts';
import { RequestFailure } from './request-failure.ts';
import { findTraits, type ServerTraits } from './server-traits.ts';

const MOST_REPLY_MEGABYTES = 16;

interface Endpoint {
  url: string;
  key: string | undefined;
  timeoutSeconds: number;
}

type Limits = { signal: AbortSignal; timeout: number };

class Client extends OpenAI {
  constructor(options: ClientOptions, isOpenAi: boolean) {
    // The package takes an organisation and further headers from OPENAI_ variables, which are for OpenAI alone.
    super(isOpenAi ? options : { ...options, organization: null, project: null, adminAPIKey: null });
    if (!isOpenAi) this._options.defaultHeaders = options.defaultHeaders;
  }

  /** The package's own errors keep only a body of OpenAI's shape. */
  protected override makeStatusError(
    status: number,
    body: object | undefined,
    text: string | undefined,
    headers: Headers,
  ): APIError {
    const complaint = complaintIn(body) ?? (body ? JSON.stringify(body) : text || 'with no message');
    return new RequestFailure(`${status} ${complaint}`, status, headers.get('retry-after')) as never;
  }
}

/** One OpenAI-compatible server. No message from here holds the key. */
export class ServerConnection {
  /** Safe to show and to store. */
  readonly address: string;
  /** Where the server's own routes are, such as `/tokenize`: the address less its `/v1`. */
  readonly root: string;
  /** The hosted service that the address belongs to, if it is a known one. */
  readonly hosted: ServerTraits | undefined;
  readonly timeoutSeconds: number;
  private readonly key: string | undefined;
  private readonly client: OpenAI;
  private readonly fileClient: OpenAI;
  private readonly fileDispatcher = outgoingDispatcher({ headersTimeout: 0 });
  // undici would give up after 300 s without headers, whatever the timeout.
  private readonly dispatcher = outgoingDispatcher({
    headersTimeout: 0,
    bodyTimeout: 0,
    maxResponseSize: MOST_REPLY_MEGABYTES * 2 ** 20,
  });

  constructor({ url: written, key, timeoutSeconds }: Endpoint) {
    const url = parseAddress(written);
    this.address = url.origin + (url.pathname.replace(/(\/chat\/completions|\/models)?\/*$/, '') || '/v1');
    this.root = this.address.replace(/\/v1$/, '');
    this.hosted = findTraits(({ address }) => address?.test(this.address));
    this.key = key;
    this.timeoutSeconds = timeoutSeconds;
    const keyHeader = this.hosted?.keyHeader;
    const options: ClientOptions = {
      baseURL: this.address,
      apiKey: key ?? 'none',
      defaultQuery: Object.fromEntries(url.searchParams),
      defaultHeaders: keyHeader ? { [keyHeader]: key } : {},
      // Tries are counted in the record, and OPENAI_LOG would print prompts among the results.
      maxRetries: 0,
      logLevel: 'off',
      fetch: wholeReplies(this.dispatcher),
    };
    this.client = new Client(options, this.hosted?.kind === 'openai');
    this.fileClient = new Client(
      { ...options, fetch: streamedReplies(this.fileDispatcher) },
      this.hosted?.kind === 'openai',
    );
  }

  /** A GET, or a POST when there is a body. `route` follows the address, unless it begins with the root. */
  request(
    route: string,
    body: object | undefined,
    signal: AbortSignal,
    seconds = this.timeoutSeconds,
  ): Promise<unknown> {
    return this.attempt(signal, seconds, async (options) => {
      const reply = await this.client[body ? 'post' : 'get'](route, { ...options, body }).asResponse();
      // Not the package's parsing, which trusts the content type.
      const json = jsonOf(await reply.text(), z.unknown()) ?? null;
      const { error } = Object(Array.isArray(json) ? json[0] : json);
      if (!error) return json;
      const status = Number(error.code) >= 400 && Number(error.code) < 600 ? Number(error.code) : 500;
      throw new RequestFailure(complaintIn(json) ?? JSON.stringify(error), status);
    });
  }

  /** The package's own methods, on a client that can send a file, and read one of any size. */
  withFiles<T>(
    use: (client: OpenAI, options: Limits) => Promise<T>,
    signal: AbortSignal,
    seconds: number,
  ): Promise<T> {
    return this.attempt(signal, seconds, (options) => use(this.fileClient, options));
  }

  private async attempt<T>(
    signal: AbortSignal,
    seconds: number,
    send: (options: Limits) => Promise<T>,
  ): Promise<T> {
    // The package never takes its listener off a signal, and ours may last as long as the process.
    const own = new AbortController();
    const abort = (): void => own.abort();
    signal.throwIfAborted();
    signal.addEventListener('abort', abort);
    try {
      return await send({ signal: own.signal, timeout: Math.ceil(seconds * 1000) });
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof APIConnectionTimeoutError)
        throw new RequestFailure(`no reply within ${seconds} s`);
      const failure = error instanceof RequestFailure ? error : new RequestFailure(rootCauseOf(error));
      failure.message = this.safeToShow(failure.message);
      throw failure;
    } finally {
      signal.removeEventListener('abort', abort);
    }
  }

  safeToShow(words: string): string {
    return (this.key ? words.replaceAll(this.key, '[key]') : words).replace(/\s+/g, ' ').slice(0, 300);
  }

  async close(): Promise<void> {
    await Promise.all([this.dispatcher.destroy(), this.fileDispatcher.destroy()]);
  }
}

/**
 * A `fetch` that reads the whole body, so that the package's timeout covers it. It follows no redirect, so a prompt
 * goes only to the address that was given, and it unpacks nothing, so the limit on a reply's size holds.
 */
function wholeReplies(dispatcher: Dispatcher): ClientOptions['fetch'] {
  return async (url, { method, headers, body, signal } = {}) => {
    try {
      const reply = await request(String(url), {
        dispatcher,
        method: method as Dispatcher.HttpMethod,
        headers: Object.fromEntries(headers as Headers),
        body: body as string | undefined,
        signal,
      });
      const [status, text] = [reply.statusCode, await reply.body.text()];
      // All that the package reads of a response. A real one would pass the text through a web stream, which is slow.
      return {
        ok: status >= 200 && status < 300,
        status,
        headers: new Headers({ 'retry-after': String(reply.headers['retry-after'] ?? '') }),
        text: async () => text,
      } as Response;
    } catch (error) {
      if (!(error instanceof errors.ResponseExceededMaxSizeError)) throw error;
      throw new Error(`its reply is over the limit of ${MOST_REPLY_MEGABYTES} MB`);
    }
  };
}

/** A `fetch` that also sends forms, and leaves the reply's body to be read. It follows no redirect either. */
function streamedReplies(dispatcher: Dispatcher): ClientOptions['fetch'] {
  const send: ClientOptions['fetch'] = async (url, options = {}) => {
    const encoded = new Request(url, options);
    const reply = await request(encoded.url, {
      dispatcher,
      method: encoded.method as Dispatcher.HttpMethod,
      headers: Object.fromEntries(encoded.headers),
      body: encoded.body && Buffer.from(await encoded.arrayBuffer()),
      signal: options.signal,
    });
    return new Response(Readable.toWeb(reply.body) as ReadableStream, {
      status: reply.statusCode,
      headers: { 'content-type': 'application/json' },
    });
  };
  // Without this the package tries the function out on a `data:` address.
  return Object.assign(send, { Response });
}

/** Most servers put the message under `error`. SGLang puts it at the top, and Gemini wraps all in a list. */
export function complaintIn(json: unknown): string | undefined {
  const { error, message, detail } = Object(Array.isArray(json) ? json[0] : json);
  return [error?.message, error, message, detail].find((part) => typeof part === 'string');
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
