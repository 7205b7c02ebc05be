import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: { include: ['test/package/*.check.ts'], testTimeout: 600_000, hookTimeout: 180_000 },
});
