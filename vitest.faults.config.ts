import { defineConfig } from 'vitest/config';
import base from './vitest.config.ts';

// Each file starts, kills and freezes servers of its own, so they run one at a time.
export default defineConfig({
  ...base,
  test: { ...base.test, include: ['test/faults/**/*.test.ts'], exclude: [], maxWorkers: 1, testTimeout: 300_000 },
});
