import pLimit from 'p-limit';
import { abortable } from '../../abortable.ts';
import { ChildProgram, Crash } from '../../child-process.ts';
import type { InputOf, Operation, OutputOf, Request } from './child-main.ts';

/** `onStep` hears of each step of a long operation. */
type Call = { signal?: AbortSignal; onStep?(): void };

/** A child process that takes calls in turn. Ending a thread in the middle of a pass would abort the program. */
export class ModelProcess {
  private readonly turns = pLimit(1);
  private readonly child = new ChildProgram<Request, unknown>('workers/inference/process/child-main');

  /** Once `stopped` aborts, no call starts. */
  constructor(private readonly stopped: AbortSignal) {}

  call<O extends Operation>(operation: O, input: InputOf<O>, call: Call = {}): Promise<OutputOf<O>> {
    const work = this.turns(() => this.exchange({ operation, input }, call));
    return (call.signal ? abortable(work, call.signal) : work) as Promise<OutputOf<O>>;
  }

  end(): Promise<void> {
    return this.child.end();
  }

  private async exchange(request: Request, { signal, onStep }: Call): Promise<unknown> {
    this.stopped.throwIfAborted();
    signal?.throwIfAborted();
    return this.child.call(request, { signal, ask: onStep }).catch((error) => {
      if (!(error instanceof Crash)) throw error;
      this.stopped.throwIfAborted();
      throw new Error(`The model process stopped ${error.message}.`);
    });
  }
}
