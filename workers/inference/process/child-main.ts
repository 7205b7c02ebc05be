import { InputError, messageOf } from '../../../core/errors.ts';
import type { Request, ToChild, ToParent } from './messages.ts';
import { createOperations, type Operation } from './operations.ts';

const operations = createOperations();
let current = new AbortController();

/** Sending fails only when the parent is gone, and then this process is about to end. */
function send(message: ToParent): void {
  process.send?.(message, () => {});
}

async function serve<O extends Operation>({ operation, input }: Request<O>): Promise<void> {
  current = new AbortController();
  const call = { signal: current.signal, onStep: () => send({ type: 'step' }) };
  try {
    send({ type: 'result', output: await operations[operation](input, call) });
  } catch (error) {
    send({ type: 'failure', message: messageOf(error), isInputError: error instanceof InputError });
  }
}

process.on('message', (message: ToChild) => (message.type === 'cancel' ? current.abort() : serve(message)));
// An orderly exit would wait on the runtime's threads, and there is nothing to save.
process.on('disconnect', () => process.kill(process.pid, 'SIGKILL'));
// A service manager signals every process of a service, but the parent may still be finishing its jobs.
for (const name of ['SIGINT', 'SIGTERM']) process.on(name, () => {});
