import { messageOf } from '../../../core/errors.ts';

/** As the runtime's allocator, CUDA's libraries and WebGPU word it. */
const OUT_OF_MEMORY =
  /failed to allocate|out.?of.?(device.?)?memory|alloc_failed|bad_alloc|exceeds the max|larger than the max|invalid buffer/i;

/** How many tokens a pass may take. It halves when the device runs out of memory, and stays there. */
export class PassSize {
  tokens: number;

  constructor(tokens: number) {
    this.tokens = tokens;
  }

  /** Runs a pass of `count` items, each of `tokensEach`. Gives nothing if it must be tried again with fewer. */
  async attempt<T>(count: number, tokensEach: number, pass: () => Promise<T>): Promise<T | undefined> {
    try {
      return await pass();
    } catch (error) {
      if (count === 1 || !OUT_OF_MEMORY.test(messageOf(error))) throw error;
      this.tokens = Math.floor(count / 2) * tokensEach;
      return undefined;
    }
  }
}
