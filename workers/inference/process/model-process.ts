import pLimit from 'p-limit';
import { InputError } from '../../../core/errors.ts';
import { abortable } from '../../abortable.ts';
import { type Child, startChild } from '../../child-process.ts';
import type { Call, InputOf, Operation, OutputOf, ToChild, ToParent } from './operations.ts';

interface Waiting {
  resolve(output: unknown): void;
  reject(error: unknown): void;
  onStep: Call['onStep'] | undefined;
}

/**
 * A child process that takes calls in turn. It starts with the first call, and again after a crash.
 * A thread would not do: ending one in the middle of a pass aborts the whole program.
 */
export class ModelProcess {
  private readonly turns = pLimit(1);
  private readonly stopped: AbortSignal;
  private child: Child | undefined;
  private waiting: Waiting | undefined;

  /** Once `stopped` aborts, no call starts. */
  constructor(stopped: AbortSignal) {
    this.stopped = stopped;
  }

  call<O extends Operation>(operation: O, input: InputOf<O>, call: Partial<Call> = {}): Promise<OutputOf<O>> {
    const work = this.turns(() => this.exchange({ type: 'request', operation, input }, call));
    return (call.signal ? abortable(work, call.signal) : work) as Promise<OutputOf<O>>;
  }

  /** Frees all of its memory. */
  async end(): Promise<void> {
    this.child?.process.kill('SIGKILL');
    await this.child?.ended;
  }

  /** A cancelled call keeps its turn until the child has let go of it. */
  private async exchange(request: ToChild, { signal, onStep }: Partial<Call>): Promise<unknown> {
    this.stopped.throwIfAborted();
    signal?.throwIfAborted();
    this.child ??= this.start();
    const { send } = this.child;
    const cancel = (): void => send({ type: 'cancel' } satisfies ToChild);
    signal?.addEventListener('abort', cancel);
    try {
      return await new Promise((resolve, reject) => {
        this.waiting = { resolve, reject, onStep };
        send(request);
      });
    } finally {
      this.waiting = undefined;
      signal?.removeEventListener('abort', cancel);
    }
  }

  private start(): Child {
    const child = startChild('workers/inference/process/child-main');
    child.process.on('message', (message: ToParent) => this.receive(message));
    void child.ended.then((how) => {
      this.child = undefined;
      this.waiting?.reject(
        this.stopped.aborted ? this.stopped.reason : new Error(`The model process stopped ${how}.`),
      );
    });
    return child;
  }

  private receive(message: ToParent): void {
    if (message.type === 'step') this.waiting?.onStep?.();
    else if (message.type === 'result') this.waiting?.resolve(message.output);
    else this.waiting?.reject(new (message.isInputError ? InputError : Error)(message.message));
  }
}
