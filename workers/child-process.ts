import { type ChildProcess, spawn } from 'node:child_process';
import { createRequire } from 'node:module';
import { InputError, messageOf } from '../core/errors.ts';
import { abortable } from './abortable.ts';

type ToChild = { id: number } & ({ input: unknown } | { answer: unknown } | { cancel: true });
type ToParent = { id: number } & (
  | { output: unknown }
  | { failure: string; isInputError: boolean }
  | { question: unknown; questionId: number }
);

/** While it works on a call, the child may `ask` its parent, as for a count of tokens. */
export interface ChildCall<Question = void, Answer = void> {
  signal: AbortSignal;
  ask(question: Question): Promise<Answer>;
}

type Ask = (question: never) => unknown;
type Waiting<Output> = { resolve(output: Output): void; reject(error: unknown): void; ask?: Ask };

/** The process ended while it had a call. The message says how. */
export class Crash extends Error {}

/** One of the bundle's programs. It starts with the first call, and again after a crash or an `end`. */
export class ChildProgram<Input, Output> {
  private readonly waiting = new Map<number, Waiting<Output>>();
  private child: { process: ChildProcess; ended: Promise<void> } | undefined;
  private lastId = 0;

  constructor(private readonly program: string) {}

  get isRunning(): boolean {
    return this.child !== undefined;
  }

  /** A cancelled call settles once the child has let go of it. */
  call(input: Input, { signal, ask }: { signal?: AbortSignal; ask?: Ask } = {}): Promise<Output> {
    const id = ++this.lastId;
    const cancel = (): void => this.send({ id, cancel: true });
    signal?.addEventListener('abort', cancel);
    this.child ??= this.start();
    return new Promise<Output>((resolve, reject) => {
      this.waiting.set(id, { resolve, reject, ask });
      this.send({ id, input });
    }).finally(() => {
      this.waiting.delete(id);
      signal?.removeEventListener('abort', cancel);
    });
  }

  /** Frees all of its memory. */
  async end(): Promise<void> {
    this.child?.process.kill('SIGKILL');
    await this.child?.ended;
  }

  /** A message that cannot be sent means that the child is gone, which its calls will hear of. */
  private send(message: ToChild): void {
    this.child?.process.send?.(message, () => {});
  }

  private async receive(message: ToParent): Promise<void> {
    const call = this.waiting.get(message.id);
    if ('output' in message) return call?.resolve(message.output as Output);
    if ('failure' in message)
      return call?.reject(new (message.isInputError ? InputError : Error)(message.failure));
    try {
      this.send({ id: message.questionId, answer: await call?.ask?.(message.question as never) });
    } catch (error) {
      call?.reject(error);
      this.send({ id: message.id, cancel: true });
    }
  }

  private start(): NonNullable<typeof this.child> {
    const main = createRequire(import.meta.url).resolve(`#root/dist/${this.program}.js`);
    const limits = process.execArgv.filter((flag) => /^--max[-_]old[-_]space[-_]size=/.test(flag));
    const child = spawn(process.execPath, [...limits, main], {
      stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
      serialization: 'advanced',
      // In a process group of its own, a terminal's Ctrl-C reaches only the parent.
      detached: true,
      windowsHide: true,
    }).on('message', (message: ToParent) => this.receive(message));
    let lastWords = '';
    child.stderr?.on('data', (chunk) => {
      lastWords = (lastWords + chunk).slice(-8000);
    });
    const ended = new Promise<string>((resolve) => {
      child.on('error', ({ message }) => resolve(`(${message})`));
      child.on('close', (code, signal) => {
        const said = lastWords.split('\n').find((line) => /error/i.test(line));
        const hint = signal === 'SIGKILL' ? 'the machine may be out of memory' : said?.trim();
        resolve(`(${signal ?? `exit code ${code}`})${hint ? `: ${hint}` : ''}`);
      });
    }).then((how) => {
      this.child = undefined;
      for (const { reject } of this.waiting.values()) reject(new Crash(how));
    });
    return { process: child, ended };
  }
}

/** One call in a process of its own. Whatever goes wrong there is the input's fault, and `crashed` opens a crash's message. */
export async function callOnce<Input, Output>(
  program: string,
  input: Input,
  crashed: string,
  signal = new AbortController().signal,
): Promise<Output> {
  signal.throwIfAborted();
  const child = new ChildProgram<Input, Output>(program);
  try {
    return await abortable(child.call(input), signal);
  } catch (error) {
    signal.throwIfAborted();
    throw new InputError((error instanceof Crash ? `${crashed} ` : '') + messageOf(error));
  } finally {
    await child.end();
  }
}

/** For the child's own program, which lives for exactly as long as its parent. */
export function serveParent<Input, Question = void, Answer = void>(
  serve: (input: Input, call: ChildCall<Question, Answer>) => Promise<unknown>,
): void {
  const [calls, questions] = [
    new Map<number, AbortController>(),
    new Map<number, (answer: Answer) => void>(),
  ];
  const send = (message: ToParent): void => void process.send?.(message, () => {});
  let lastQuestion = 0;
  process.on('message', async (message: ToChild) => {
    const { id } = message;
    if ('answer' in message) return questions.get(id)?.(message.answer as Answer);
    if ('cancel' in message) return calls.get(id)?.abort();
    const { signal } = calls.set(id, new AbortController()).get(id) as AbortController;
    const ask = (question: Question): Promise<Answer> => {
      const questionId = ++lastQuestion;
      send({ id, question, questionId });
      const answer = new Promise<Answer>((resolve) => questions.set(questionId, resolve));
      return abortable(answer, signal).finally(() => questions.delete(questionId));
    };
    await serve(message.input as Input, { signal, ask }).then(
      (output) => send({ id, output }),
      (error) => send({ id, failure: messageOf(error), isInputError: error instanceof InputError }),
    );
    calls.delete(id);
  });
  // An orderly exit would wait on a model's threads, and there is nothing to save.
  process.on('disconnect', () => process.kill(process.pid, 'SIGKILL'));
  // A service manager signals every process of a service, but the parent may still be finishing its jobs.
  for (const name of ['SIGINT', 'SIGTERM']) process.on(name, () => {});
}
