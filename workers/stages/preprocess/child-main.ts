import { estimateTokens } from '../../../core/disclosure/tokens.ts';
import { InputError, messageOf } from '../../../core/errors.ts';
import { unpackSource } from '../../../db/runs/packed-source.ts';
import { serveParent } from '../../child-process.ts';
import type { ToChild, ToParent } from './cleaner.ts';
import { preprocess } from './preprocess.ts';

/** By request, the count of tokens that it waits for. Null gives the request up. */
const counting = new Map<number, (tokens: number | null) => void>();

const send = serveParent<ToChild, ToParent>(async (message) => {
  const { id } = message;
  if ('tokens' in message) return counting.get(id)?.(message.tokens);
  const { packed, format, ...unread } = message.input;
  const askParent = (count: string): Promise<number> =>
    new Promise((resolve, reject) => {
      counting.set(id, (tokens) => (tokens === null ? reject(new Error('given up')) : resolve(tokens)));
      send({ id, count });
    });
  try {
    const source = { format, body: unpackSource(packed) };
    const count = message.estimates
      ? async (text: string): Promise<number> => estimateTokens(text)
      : askParent;
    send({ id, reading: await preprocess({ ...unread, source }, count) });
  } catch (error) {
    send({ id, failure: messageOf(error), isInputError: error instanceof InputError });
  } finally {
    counting.delete(id);
  }
});
