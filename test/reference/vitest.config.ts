import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/reference/*.check.ts'],
    globalSetup: ['test/support/bundle.ts', 'test/support/global-setup.ts'],
    maxWorkers: 2,
    testTimeout: 600_000,
    hookTimeout: 600_000,
  },
});
