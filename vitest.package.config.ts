import { defineConfig } from 'vitest/config';
import base from './vitest.config.ts';

// Packing rebuilds dist/, so this cannot run beside another suite. A first demo may have to download its broker.
export default defineConfig({
  ...base,
  test: {
    ...base.test,
    include: ['test/package/**/*.test.ts'],
    exclude: [],
    testTimeout: 300_000,
    hookTimeout: 600_000,
  },
});
