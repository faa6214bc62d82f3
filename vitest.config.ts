import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { defineConfig, type TestUserConfig } from 'vitest/config';
import { BaseSequencer, type TestSpecification } from 'vitest/node';

const UNIT = 'test/**/*.unit.test.ts';
const SLOW = 'test/**/*.slow.test.ts';
const [VERSIONS, FAULTS, BROWSER, PACKAGE] = ['versions', 'faults', 'browser', 'package'].map(
  (folder) => `test/${folder}/**/*.test.ts`,
);
const OWN_SUITE = [UNIT, SLOW, FAULTS, BROWSER, PACKAGE];

const ONLY = process.env.TAPLINE_ARTEMIS;
// The values of ARTEMIS_VERSIONS and ENGINES in test/support.
const CURRENT = { artemisVersions: ['2.57.0'], engines: ['postgres'] };
const OTHER = { artemisVersions: [ONLY || '2.40.0'], engines: ['embedded'] };
const ALL = { artemisVersions: ONLY ? [ONLY] : ['2.40.0', '2.57.0'], engines: ['postgres', 'embedded'] };

const filesWithMatrix = readdirSync(join(import.meta.dirname, 'test'), { recursive: true, encoding: 'utf8' })
  .map((file) => `test/${file}`)
  .filter((file) => file.endsWith('.test.ts'))
  .filter((file) => /\b(ARTEMIS_VERSIONS|ENGINES)\b/.test(readFileSync(join(import.meta.dirname, file), 'utf8')));

const LONGEST = /test\/(faults\/suite|versions\/rabbitmq|store\/conversion\.slow|docs\/[\w-]+\.slow)\.test\.ts$/;

/** With no earlier run to go by, vitest starts short files last. These take minutes, and would end up running alone. */
class LongestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    const rank = ({ moduleId }: TestSpecification) => (LONGEST.test(moduleId) ? 0 : 1);
    return (await super.sort(files)).toSorted((a, b) => rank(a) - rank(b));
  }
}

/** Projects of one group share their workers, and the groups run one after the other. */
function project(name: string, groupOrder: number, test: TestUserConfig) {
  return {
    // Without this, graphql loads twice (ESM and CommonJS) and Yoga masks our own errors.
    resolve: { alias: [{ find: /^graphql$/, replacement: 'graphql/index.js' }] },
    test: {
      name,
      sequence: { groupOrder },
      globalSetup: ['test/support/global-setup.ts'],
      setupFiles: ['test/support/each-file.ts'],
      provide: ALL,
      // Loading the gateway anew for each file would cost a fifth of the run.
      isolate: false,
      unstubEnvs: true,
      testTimeout: 90_000,
      hookTimeout: 180_000,
      // Most tests wait on a broker for much of their time, so two cores carry three files.
      maxWorkers: 3,
      expect: { requireAssertions: true, poll: { timeout: 30_000, interval: 50 } },
      ...test,
    },
  };
}

export default defineConfig({
  test: {
    sequence: { sequencer: LongestFirst },
    projects: [
      project('main', 1, { include: ['test/**/*.test.ts'], exclude: [...OWN_SUITE, VERSIONS], provide: CURRENT }),
      project('unit', 1, {
        include: [UNIT],
        globalSetup: [],
        setupFiles: ['test/support/each-file.ts', 'test/support/no-servers.ts'],
      }),
      project('versions', 2, { include: [VERSIONS, ...filesWithMatrix], exclude: OWN_SUITE, provide: OTHER }),
      project('slow', 3, { include: [SLOW], testTimeout: 300_000 }),
      project('faults', 3, { include: [FAULTS], testTimeout: 300_000 }),
      // Each file drives a Chromium of its own, which is work enough for a core.
      project('browser', 4, {
        include: [BROWSER],
        maxWorkers: 2,
        testTimeout: 180_000,
        expect: { requireAssertions: true, poll: { timeout: 60_000, interval: 100 } },
      }),
      // Packing rebuilds dist/, so it comes last. A first demo may have to download its broker.
      project('package', 5, { include: [PACKAGE], testTimeout: 300_000, hookTimeout: 600_000 }),
    ],
  },
});
