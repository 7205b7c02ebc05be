import { defineConfig } from 'vitest/config';
import { LongestFirst } from '../support/longest-first.ts';

export default defineConfig({
  test: {
    include: ['test/reference/*.check.ts'],
    globalSetup: ['test/support/bundle.ts', 'test/support/global-setup.ts', 'test/support/quick-postgres.ts'],
    sequence: { sequencer: LongestFirst },
    maxWorkers: 3,
    testTimeout: 600_000,
    hookTimeout: 600_000,
  },
});
