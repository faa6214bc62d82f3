import { Console } from 'node:console';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { figuresOf } from './suite/figures.ts';
import { startLab } from './suite/lab.ts';
import { planFrom } from './suite/plan.ts';
import { describe, explain, recordOf, runFaults } from './suite/run.ts';

const plan = planFrom(process.env);
/** Each wait has a limit of its own, with a better message; this is for what has none. */
const TIMEOUT_MS = (15 + plan.faults.length) * 60_000;
/** Vitest's console puts a heading over every line. */
const output = new Console(process.stdout);

test(`every number is accounted for through ${plan.faults.length} faults`, { timeout: TIMEOUT_MS }, async () => {
  const directory = await mkdtemp(join(tmpdir(), 'tapline-faults-'));
  const whereabouts = `${plan.settings}; the gateways' logs are in ${directory}`;
  output.log(whereabouts);
  const startedAt = Date.now();
  const lab = await startLab({ directory, version: plan.version, hasPair: plan.faults.includes('artemis-failover') });
  const { timeline, violations } = await runFaults(lab, plan, output.log);

  const figures = figuresOf(lab, timeline);
  for (const table of Object.values(figures)) output.table(table);
  const [faults, failures] = [
    timeline.map((each, at) => describe(each, at + 1)),
    violations.map((each) => explain(each, timeline)),
  ];
  if (process.env.TAPLINE_FAULT_REPORT) {
    const report = { seed: plan.seed, durationMs: Date.now() - startedAt, ...figures, timeline: faults, failures };
    await writeFile(process.env.TAPLINE_FAULT_REPORT, `${JSON.stringify(report, null, 2)}\n`);
  }
  const records = Object.fromEntries(lab.taps.map((tap) => [tap.name, recordOf(tap)]));
  await writeFile(join(directory, 'records.json'), JSON.stringify(records));

  expect(failures, [whereabouts, ...faults, ''].join('\n')).toEqual([]);
  // Without an exact gap, the rule that counts add up would have had nothing to check.
  if (plan.faults.includes('all-gateways-kill')) {
    expect(figures.gaps, whereabouts).toHaveProperty(['artemis-small OVERFLOW EXACT']);
  }
  await Promise.all(lab.gateways.map((gateway) => gateway.end('SIGKILL')));
  await rm(directory, { recursive: true });
});
