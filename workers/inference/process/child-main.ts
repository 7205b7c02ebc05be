import { type ChildCall, serveParent } from '../../child-process.ts';
import { createOperations, type Operation, type Request } from './operations.ts';

const operations = createOperations();

function serve<O extends Operation>({ operation, input }: Request<O>, call: ChildCall): Promise<unknown> {
  return operations[operation](input, { signal: call.signal, onStep: () => call.ask().catch(() => {}) });
}

serveParent<Request>(serve);
