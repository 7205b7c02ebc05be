import pLimit from 'p-limit';
import type { CountTokens } from '../../../core/disclosure/disclosure.ts';
import { InputError } from '../../../core/errors.ts';
import type { Reading } from '../../../db/results/readings.ts';
import type { PackedSource } from '../../../db/runs/disclosures.ts';
import { type Child, startChild } from '../../child-process.ts';
import { SharedLock } from '../../shared-lock.ts';
import type { Unread } from './preprocess.ts';

/** Enough to keep the child busy while a server counts tokens. */
const TEXTS_AT_A_TIME = 8;

type Input = PackedSource & Pick<Unread, 'setup'>;
export type ToChild = { id: number } & ({ input: Input; estimates: boolean } | { tokens: number | null });
export type ToParent = { id: number } & (
  | { count: string }
  | { reading: Reading }
  | { failure: string; isInputError: boolean }
);

interface Request {
  countTokens: CountTokens | null;
  resolve(reading: Reading): void;
  reject(error: unknown): void;
}

class Crash extends Error {}

/** Cleans texts in a child process, so that one which exhausts the memory takes no paid call down with it. */
export class Cleaner {
  private readonly limit = pLimit(TEXTS_AT_A_TIME);
  private readonly lock = new SharedLock();
  private readonly requests = new Map<number, Request>();
  private child: Child | undefined;
  private lastId = 0;
  private isClosed = false;

  /** Without `countTokens`, tokens are estimated. After a crash each text that was in hand is tried again alone. */
  read(input: Input, countTokens: CountTokens | null): Promise<Reading> {
    const attempt = (alone: boolean): Promise<Reading> =>
      this.lock.run(alone, () => this.send(input, countTokens));
    return this.limit(async () => {
      try {
        return await attempt(false).catch((error) =>
          error instanceof Crash ? attempt(true) : Promise.reject(error),
        );
      } catch (error) {
        if (!(error instanceof Crash)) throw error;
        throw new InputError(
          `cleaning this text ended the process that did it ${error.message}; shorten the text, or allow more memory with NODE_OPTIONS=--max-old-space-size=MEGABYTES.`,
        );
      }
    });
  }

  async close(): Promise<void> {
    this.isClosed = true;
    this.child?.process.kill('SIGKILL');
    await this.child?.ended;
  }

  private send(input: Input, countTokens: CountTokens | null): Promise<Reading> {
    return new Promise((resolve, reject) => {
      if (this.isClosed) throw new Error('the cleaner is closed.');
      this.child ??= this.start();
      this.requests.set(++this.lastId, { countTokens, resolve, reject });
      this.child.send({ id: this.lastId, input, estimates: countTokens === null } satisfies ToChild);
    });
  }

  private start(): Child {
    const child = startChild('workers/stages/preprocess/child-main');
    child.process.on('message', (message: ToParent) => this.receive(child, message));
    void child.ended.then((how) => {
      this.child = undefined;
      for (const { reject } of this.requests.values()) reject(new Crash(how));
      this.requests.clear();
    });
    return child;
  }

  private async receive(child: Child, message: ToParent): Promise<void> {
    const { id } = message;
    const request = this.requests.get(id);
    if ('count' in message) {
      const tokens = await request?.countTokens?.(message.count).catch(request.reject);
      return child.send({ id, tokens: tokens ?? null } satisfies ToChild);
    }
    this.requests.delete(id);
    if ('reading' in message) request?.resolve(message.reading);
    else request?.reject(new (message.isInputError ? InputError : Error)(message.failure));
  }
}
