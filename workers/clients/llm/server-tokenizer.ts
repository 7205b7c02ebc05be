import { z } from 'zod';
import { OutageError } from '../../../core/errors.ts';
import { lookUp, type ServerFacts } from './describe-server.ts';
import { RequestFailure } from './request-failure.ts';
import type { ServerConnection } from './server-connection.ts';

const Tokenized = z.object({ tokens: z.array(z.unknown()) });

export type Tokenize = (text: string) => Promise<unknown[]>;

/** The server's own tokenizer. Null where the server has no route for that. */
export async function serverTokenizer(
  server: ServerConnection,
  { spec, service: { tokenizeField } }: ServerFacts,
  signal: AbortSignal,
): Promise<Tokenize | null> {
  if (!tokenizeField) return null;
  const bodyFor = (text: string): object => ({
    model: spec.name,
    [tokenizeField]: text,
    add_special_tokens: false,
  });
  if (!(await lookUp(server, '/tokenize', Tokenized, signal, bodyFor('Sales rose.')))) return null;

  const tokenize: Tokenize = async (text) =>
    Tokenized.parse(await server.request(`${server.root}/tokenize`, bodyFor(text), signal)).tokens;
  return async (text) => {
    try {
      return await tokenize(text);
    } catch (error) {
      if (!(error instanceof RequestFailure)) throw error;
      const cause = `${server.address}: ${error.message}`;
      const down = await tokenize('Sales rose.').then(
        () => false,
        () => true,
      );
      throw down || error.isOverQuota || error.isBusy
        ? new OutageError(cause, { retryAfterMs: error.retryAfterMs })
        : new Error(cause);
    }
  };
}
