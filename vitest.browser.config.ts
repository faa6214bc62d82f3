import { defineConfig } from 'vitest/config';
import base from './vitest.config.ts';

// Each file drives a Chromium of its own, which is work enough for two cores.
export default defineConfig({
  ...base,
  test: {
    ...base.test,
    include: ['test/browser/**/*.test.ts'],
    exclude: [],
    maxWorkers: 1,
    testTimeout: 180_000,
    expect: { requireAssertions: true, poll: { timeout: 60_000, interval: 100 } },
  },
});
