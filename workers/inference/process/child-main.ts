import { InputError, messageOf } from '../../../core/errors.ts';
import { serveParent } from '../../child-process.ts';
import type { Request, ToChild, ToParent } from './operations.ts';
import { createOperations, type Operation } from './operations.ts';

const operations = createOperations();
let current = new AbortController();

const send = serveParent<ToChild, ToParent>((message) =>
  message.type === 'cancel' ? current.abort() : serve(message),
);

async function serve<O extends Operation>({ operation, input }: Request<O>): Promise<void> {
  current = new AbortController();
  const call = { signal: current.signal, onStep: () => send({ type: 'step' }) };
  try {
    send({ type: 'result', output: await operations[operation](input, call) });
  } catch (error) {
    send({ type: 'failure', message: messageOf(error), isInputError: error instanceof InputError });
  }
}
