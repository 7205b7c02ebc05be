import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import type { ReadableStream } from 'node:stream/web';
import { z } from 'zod';
import { InputError } from '../../../core/errors.ts';
import { jsonOf } from '../outside-service.ts';
import { cannotServe, RequestFailure } from './request-failure.ts';
import type { ServerConnection } from './server-connection.ts';

const ENDPOINT = '/v1/chat/completions';
/** The key in a batch's metadata that holds our own id for it. */
const OUR_ID = 'tribunal_batch';
export const REQUEST_SECONDS = 30;
const FILE_SECONDS = 1800;

const words = z.string().nullish();
const ProviderBatch = z.object({
  id: z.string(),
  status: z.string(),
  output_file_id: words,
  error_file_id: words,
  request_counts: z.object({ completed: z.number().nullish() }).nullish(),
  errors: z
    .object({
      data: z.array(z.object({ code: words, message: words, line: z.number().nullish() })).nullish(),
    })
    .nullish()
    .catch(null),
});
export type ProviderBatch = z.infer<typeof ProviderBatch>;
const BatchList = z.object({ data: z.array(z.unknown()) });

export function lineOf(key: string, body: object): string {
  return `${JSON.stringify({ custom_id: key, method: 'POST', url: ENDPOINT, body })}\n`;
}

/** OpenAI's batch API, and those that copy it. Each method throws a RequestFailure. */
export class BatchApi {
  constructor(
    private readonly server: ServerConnection,
    private readonly signal: AbortSignal,
  ) {}

  /** Refuses a server that lacks the API. It costs nothing. */
  async require(flags: { url: string; model: string }): Promise<void> {
    const { address } = this.server;
    const lacking = (sign: string): Error =>
      new InputError(`${address} has no batch API like OpenAI's (${sign}); leave out --batch.`);
    const list = await this.ask((client, options) =>
      client.batches
        .list({ limit: 1 }, options)
        .asResponse()
        .then((reply) => reply.text()),
    ).catch((error: unknown) => {
      if (!(error instanceof RequestFailure)) throw error;
      const isLacking = [400, 404, 405, 501].includes(error.status ?? 0);
      throw isLacking ? lacking(error.message) : cannotServe(error, address, flags);
    });
    if (!jsonOf(list, BatchList)) throw lacking('its list of batches has another form');
  }

  async upload(lines: string[]): Promise<string> {
    const file = new File(lines, 'requests.jsonl');
    const { id } = await this.ask(
      (client, options) => client.files.create({ file, purpose: 'batch' }, options),
      FILE_SECONDS,
    );
    if (typeof id !== 'string') throw new RequestFailure('it gave no id for the file');
    return id;
  }

  async create(ourId: string, file: string): Promise<ProviderBatch> {
    const order = { input_file_id: file, endpoint: ENDPOINT, completion_window: '24h' } as const;
    const metadata = { [OUR_ID]: ourId };
    return checked(
      await this.ask((client, options) => client.batches.create({ ...order, metadata }, options)),
    );
  }

  /** The provider's id for a batch whose creation was never confirmed. Some providers keep no metadata. */
  find(ourId: string, file: string): Promise<string | null> {
    return this.ask(async (client, options) => {
      for await (const { id, metadata, input_file_id } of client.batches.list({ limit: 100 }, options))
        if (metadata?.[OUR_ID] === ourId || input_file_id === file) return id;
      return null;
    });
  }

  async retrieve(id: string): Promise<ProviderBatch> {
    return checked(await this.ask((client, options) => client.batches.retrieve(id, options)));
  }

  async cancelIfOpen({ id, status }: ProviderBatch): Promise<void> {
    if (status === 'validating' || status === 'in_progress')
      await this.ask((client, options) => client.batches.cancel(id, options));
  }

  /** Line by line, since replies with log-probabilities make a file far larger than their requests. */
  read(file: string, take: (line: string) => Promise<void>): Promise<void> {
    return this.ask(async (client, options) => {
      const { body } = await client.files.content(file, options);
      if (!body) return;
      const input = Readable.fromWeb(body as ReadableStream);
      try {
        for await (const line of createInterface({ input })) await take(line);
      } finally {
        input.destroy();
      }
    }, FILE_SECONDS);
  }

  /** A file that stays costs nothing, so a failure is passed over. */
  async remove(file: string): Promise<void> {
    await this.ask((client, options) => client.files.delete(file, options)).catch(() => {});
  }

  private ask<T>(use: Parameters<typeof this.server.withFiles<T>>[0], seconds = REQUEST_SECONDS): Promise<T> {
    return this.server.withFiles(use, this.signal, seconds);
  }
}

function checked(reply: unknown): ProviderBatch {
  const { data } = ProviderBatch.safeParse(reply);
  if (!data) throw new RequestFailure('its reply is not a batch');
  return data;
}
