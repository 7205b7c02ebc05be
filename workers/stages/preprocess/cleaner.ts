import pLimit from 'p-limit';
import type { CountTokens } from '../../../core/disclosure/disclosure.ts';
import { InputError } from '../../../core/errors.ts';
import type { Reading } from '../../../db/results/readings.ts';
import type { PackedSource } from '../../../db/runs/disclosures.ts';
import { ChildProgram, Crash } from '../../child-process.ts';
import { SharedLock } from '../../shared-lock.ts';
import type { Unread } from './preprocess.ts';

/** Enough to keep the child busy while its parent is, or while a server counts tokens. */
const TEXTS_AT_A_TIME = 16;

type Input = PackedSource & Pick<Unread, 'setup'>;
export type Cleaning = Input & { estimates: boolean };

/** Cleans texts in a child process, so that one which exhausts the memory takes no paid call down with it. */
export class Cleaner {
  private readonly limit = pLimit(TEXTS_AT_A_TIME);
  private readonly lock = new SharedLock();
  private readonly child = new ChildProgram<Cleaning, Reading>('workers/stages/preprocess/child-main');
  private isClosed = false;

  /** Without `countTokens`, tokens are estimated. After a crash each text that was in hand is tried again alone. */
  read(input: Input, countTokens: CountTokens | null): Promise<Reading> {
    const attempt = (alone: boolean): Promise<Reading> =>
      this.lock.run(alone, () => {
        if (this.isClosed) throw new Error('the cleaner is closed.');
        return this.child.call(
          { ...input, estimates: countTokens === null },
          { ask: countTokens ?? undefined },
        );
      });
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

  close(): Promise<void> {
    this.isClosed = true;
    return this.child.end();
  }
}
