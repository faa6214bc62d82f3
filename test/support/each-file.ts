import '../../src/vendors/index.ts';
import { rm } from 'node:fs/promises';
import { afterAll } from 'vitest';
import { directories } from './directories.ts';

// Registered first, so it runs after the test file's own hooks have closed their stores.
afterAll(async () => {
  await Promise.all(directories.splice(0).map((path) => rm(path, { recursive: true, force: true, maxRetries: 3 })));
});
