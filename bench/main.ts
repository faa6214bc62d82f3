import { readdirSync } from 'node:fs';
import { availableParallelism, cpus, loadavg, totalmem } from 'node:os';
import { basename } from 'node:path';
import { Command, InvalidArgumentError, Option } from 'commander';
import { messageOf } from '../src/model/failure.ts';
import { ARTEMIS_VERSIONS, type ArtemisVersion } from '../src/sandbox/artemis.ts';
import { type Lab, labArtemis, labRabbitMq, withLab } from './lab.ts';
import { measure } from './measure.ts';
import { formatReport, type Report } from './report.ts';
import type { RabbitMqScenario, Scenario } from './scenario.ts';
import { verdictsOf } from './targets.ts';

const SCENARIOS = new URL('scenarios/', import.meta.url);
const names = readdirSync(SCENARIOS)
  .filter((file) => file.endsWith('.ts'))
  .map((file) => basename(file, '.ts'));

function between(least: number, most: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Expected a whole number from ${least} to ${most}.`);
  };
}

const options = new Command('npm run bench --')
  .description('Measures the built gateway beside a baseline, on private local servers.')
  .option('--messages <count>', 'messages in each run', between(1000, 1_000_000), 200_000)
  .option('--body-bytes <count>', 'size of a body that passes the broker', between(1, 262_144), 1024)
  .option('--queues <count>', 'queues in a backup', between(100, 10_000), 5000)
  .option('--minutes <count>', 'length of the soak', between(1, 600), 10)
  .option('--repeats <count>', 'timed runs of each contender', between(1, 25), 5)
  .addOption(new Option('--artemis <version>', "the broker's version").choices(ARTEMIS_VERSIONS).default('2.57.0'))
  .addOption(new Option('--scenario <names...>', 'only these').choices(names))
  .option('--json', 'print the figures, and every sample, as JSON')
  .parse()
  .opts<{
    messages: number;
    bodyBytes: number;
    queues: number;
    minutes: number;
    repeats: number;
    artemis: ArtemisVersion;
    scenario?: string[];
    json?: true;
  }>();

const { messages, queues, minutes, repeats, artemis } = options;
process.env.BENCH_BODY_BYTES = String(options.bodyBytes);
const onProgress = (line: string): void => console.error(line);
const report: Report = {
  settings: { messages, queues, repeats, artemis },
  machine: {
    cpu: cpus()[0]?.model ?? 'unknown',
    cores: availableParallelism(),
    memoryGiB: Math.round(totalmem() / 2 ** 30),
    node: process.versions.node,
    loadAtStart: loadavg()[0] ?? 0,
  },
  scenarios: [],
};

async function run<Broker extends { version: string }>(
  name: string,
  scenario: Scenario<Broker>,
  vendor: string,
  lab: Lab<Broker>,
): Promise<void> {
  const rounds = scenario.runsOnce ? { repeats: 1, warmsUp: false } : { repeats, warmsUp: true };
  const results = await measure(await scenario.prepare(lab, { minutes }), rounds, onProgress);
  const { title, unit = 'Messages' } = scenario;
  const broker = `${vendor} ${lab.broker.version}`;
  const targets = verdictsOf(scenario, results);
  report.scenarios.push({ name, title, unit, broker, postgres: lab.postgresVersion, results, targets });
}

// After a signal, the sandbox's watchdogs end the servers and delete their directories.
try {
  for (const name of options.scenario ?? names) {
    const { scenario }: { scenario: Scenario | RabbitMqScenario } = await import(new URL(`${name}.ts`, SCENARIOS).href);
    const settings = { messages, queues, artemis, onProgress };
    if ('broker' in scenario) await withLab(settings, labRabbitMq, (lab) => run(name, scenario, 'RabbitMQ', lab));
    else await withLab(settings, labArtemis, (lab) => run(name, scenario, 'Artemis', lab));
  }
  console.log(options.json ? JSON.stringify(report, null, 2) : formatReport(report));
} catch (error) {
  console.error(`The benchmark failed: ${messageOf(error)}`);
  process.exitCode = 1;
}
