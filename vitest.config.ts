import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';
import { LongestFirst } from './test/support/longest-first.ts';
import { V8_FLAGS } from './test/support/v8-flags.ts';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    globalSetup: ['test/support/bundle.ts', 'test/support/global-setup.ts', 'test/support/quick-postgres.ts'],
    // A process for each file would load our dependencies anew each time.
    isolate: false,
    execArgv: V8_FLAGS,
    // The tests reach only local servers, and each child process would read these certificates as it starts.
    env: { NODE_EXTRA_CA_CERTS: '' },
    // NEW_PROCESSES=1 gives every command a process of its own, which takes longer.
    provide: { reusesProcesses: !process.env.NEW_PROCESSES },
    tags: [
      {
        name: 'slow',
        description: 'The chaos test, the emulated GPU and the growth of time with size. CI=true adds them.',
        skip: !process.env.CI,
      },
    ],
    setupFiles: ['test/support/leave-no-trace.ts'],
    sequence: { sequencer: LongestFirst },
    // Much of their time is spent waiting for other processes.
    maxWorkers: Math.max(7, availableParallelism() - 1),
    testTimeout: 300_000,
    hookTimeout: 300_000,
  },
});
