import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/upgrade/write-record.ts'],
    globalSetup: ['test/support/global-setup.ts'],
    testTimeout: 300_000,
  },
});
