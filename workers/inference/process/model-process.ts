import { type ChildProcess, spawn } from 'node:child_process';
import { createRequire } from 'node:module';
import pLimit from 'p-limit';
import { InputError } from '../../../core/errors.ts';
import { abortable } from './abortable.ts';
import type { ToChild, ToParent } from './messages.ts';
import type { Call, InputOf, Operation, OutputOf } from './operations.ts';

interface Child {
  process: ChildProcess;
  /** Resolves, with the cause, once the process is gone. */
  ended: Promise<Error>;
}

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
    const { process } = this.child;
    // A message that cannot be sent means that the child is gone, which `ended` reports.
    const send = (message: ToChild): void => void process.send?.(message, () => {});
    const cancel = (): void => send({ type: 'cancel' });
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
    const main = createRequire(import.meta.url).resolve('#root/dist/workers/inference/process/child-main.js');
    const child = spawn(process.execPath, [main], {
      stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
      serialization: 'advanced',
      // In a process group of its own, a terminal's Ctrl-C reaches only the parent.
      detached: true,
      windowsHide: true,
    });
    let lastWords = '';
    child.stderr?.on('data', (chunk) => {
      lastWords = (lastWords + chunk).slice(-2000);
    });
    child.on('message', (message: ToParent) => this.receive(message));
    const ended = new Promise<Error>((resolve) => {
      child.on('error', resolve);
      child.on('close', (code, signal) => resolve(crash(code, signal, lastWords)));
    }).then((error) => {
      this.child = undefined;
      this.waiting?.reject(this.stopped.aborted ? this.stopped.reason : error);
      return error;
    });
    return { process: child, ended };
  }

  private receive(message: ToParent): void {
    if (message.type === 'step') this.waiting?.onStep?.();
    else if (message.type === 'result') this.waiting?.resolve(message.output);
    else this.waiting?.reject(new (message.isInputError ? InputError : Error)(message.message));
  }
}

function crash(code: number | null, signal: string | null, lastWords: string): Error {
  const said = lastWords.split('\n').find((line) => /error/i.test(line));
  const hint = signal === 'SIGKILL' ? 'the machine may be out of memory' : said?.trim();
  return new Error(`The model process stopped (${signal ?? `exit code ${code}`})${hint ? `: ${hint}` : ''}.`);
}
