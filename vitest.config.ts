import { defineConfig } from 'vitest/config';

export default defineConfig({
  // Without this, graphql loads twice (ESM and CommonJS) and Yoga masks our own errors.
  resolve: { alias: [{ find: /^graphql$/, replacement: 'graphql/index.js' }] },
  test: {
    include: ['test/**/*.test.ts'],
    exclude: ['test/faults/**', 'test/browser/**', 'test/package/**'],
    globalSetup: ['test/support/global-setup.ts'],
    setupFiles: ['test/support/each-file.ts'],
    // Loading the gateway anew for each file would cost a fifth of the run.
    isolate: false,
    unstubEnvs: true,
    testTimeout: 90_000,
    hookTimeout: 180_000,
    // Most tests wait on a broker for much of their time, so two cores carry three files.
    maxWorkers: 3,
    expect: { requireAssertions: true, poll: { timeout: 30_000, interval: 50 } },
  },
});
