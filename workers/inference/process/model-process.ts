import pLimit from 'p-limit';
import { InputError } from '../../../core/errors.ts';
import { abortable } from '../../abortable.ts';
import { type Child, startChild } from '../../child-process.ts';
import type { BuiltGraph } from '../graphs/built-graph.ts';
import { CORES } from '../runners/session.ts';
import type { Call, InputOf, Operation, OutputOf, ToChild, ToParent } from './operations.ts';

interface Waiting {
  resolve(output: unknown): void;
  reject(error: unknown): void;
  onStep: Call['onStep'] | undefined;
}

/** Threads that share a pass wait for each other, so copies of a small model use the cores better, for more memory. */
const MOST_COPIES = { int8: 4, fp16: 2, fp32: 2 };
const SENTENCES_PER_CALL = 48;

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

/** The processes that hold the models. Calls take turns, and each has all the cores. */
export class ModelCrew {
  private readonly turns = pLimit(1);
  private readonly processes: [ModelProcess, ...ModelProcess[]];

  constructor(stopped: AbortSignal) {
    const others = Array.from({ length: MOST_COPIES.int8 - 1 }, () => new ModelProcess(stopped));
    this.processes = [new ModelProcess(stopped), ...others];
  }

  reply(input: InputOf<'reply'>, signal: AbortSignal): Promise<OutputOf<'reply'>> {
    return abortable(
      this.turns(() => this.processes[0].call('reply', input, { signal })),
      signal,
    );
  }

  classify(input: InputOf<'classify'>): Promise<OutputOf<'classify'>> {
    return this.turns(() =>
      input.graph.device === 'cpu' ? this.classifyInCopies(input) : this.processes[0].call('classify', input),
    );
  }

  async end(): Promise<void> {
    await Promise.all(this.processes.map((process) => process.end()));
  }

  private async classifyInCopies({ graph, sentences }: InputOf<'classify'>): Promise<OutputOf<'classify'>> {
    const { copies, threads } = sharesOfCores(graph);
    // Sentences of one length share a pass, and the short ones come last, so that the copies finish together.
    const waiting = sentences.toSorted((a, b) => b.length - a.length);
    const scored = new Map<string, OutputOf<'classify'>[number]>();
    const work = async (process: ModelProcess): Promise<void> => {
      while (waiting.length > 0) {
        const part = waiting.splice(0, SENTENCES_PER_CALL);
        const pieces = await process.call('classify', { graph, sentences: part, threads });
        for (const [at, sentence] of part.entries()) scored.set(sentence, pieces[at] ?? []);
      }
    };
    await Promise.all(this.processes.slice(0, copies).map(work)).finally(() => waiting.splice(0));
    return sentences.map((sentence) => scored.get(sentence) ?? []);
  }
}

function sharesOfCores({ precision }: BuiltGraph): { copies: number; threads: number } {
  const threads = Math.ceil(CORES / MOST_COPIES[precision]);
  return { copies: Math.floor(CORES / threads), threads };
}
