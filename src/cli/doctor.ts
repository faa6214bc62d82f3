import { Command } from 'commander';
import { counted } from '../model/plural.ts';
import type { Check } from '../port/diagnosis.ts';
import { type BrokerReport, diagnose } from './diagnose.ts';
import { CommandError, EXIT, exitSoon, flushed, print, printJson, quoted } from './terminal.ts';

interface DoctorOptions {
  config: string;
  json?: boolean;
}

const MARKS: Record<Check['state'], string> = {
  PASSED: 'ok',
  WARNING: 'warning',
  FAILED: 'FAILED',
  NOT_CHECKED: 'not checked',
};

function checkLines({ name, state, detail, fix }: Check): string[] {
  const start = `  ${MARKS[state].padEnd(13)}${name.padEnd(14)}`;
  return [start + detail.replace(/\s*\n\s*/g, ' '), ...(fix ? [`${'Fix: '.padStart(start.length)}${fix}`] : [])];
}

function brokerLines({ name, kind, nodes, checks }: BrokerReport): string[] {
  const broker = `Broker ${quoted(name)} (${kind})`;
  return [
    ...nodes.flatMap((node) => [`${broker}, node ${quoted(node.name)}`, ...node.checks.flatMap(checkLines), '']),
    ...(checks.length > 0 ? [broker, ...checks.flatMap(checkLines), ''] : []),
  ];
}

async function runDoctor({ config: file, json }: DoctorOptions): Promise<void> {
  const [{ loadConfig }] = await Promise.all([import('../config/load.ts'), import('../vendors/index.ts')]);
  const config = await loadConfig(file, process.env);
  if (config.brokers.length === 0) throw new CommandError(`${file} has no broker to check. Add one under brokers.`);
  const brokers = await diagnose(config);
  const checks = brokers.flatMap((broker) => [...broker.nodes, broker].flatMap((each) => each.checks));
  const count = (state: Check['state']): number => checks.filter((check) => check.state === state).length;
  const counts = {
    passed: count('PASSED'),
    warnings: count('WARNING'),
    failed: count('FAILED'),
    notChecked: count('NOT_CHECKED'),
  };
  if (json) printJson({ counts, brokers });
  else {
    print(
      ...brokers.flatMap(brokerLines),
      `${counts.passed} passed, ${counted(counts.warnings, 'warning')}, ${counts.failed} failed, ${counts.notChecked} not checked.`,
    );
  }
  await flushed();
  // A check that ran out of time may have left its connection open.
  exitSoon(counts.failed > 0 ? EXIT.failed : EXIT.done);
}

export const doctor = new Command('doctor')
  .description('check the configured brokers, changing nothing; exits with 1 if a check fails')
  .requiredOption('-c, --config <file>', 'the configuration file, in YAML or JSON')
  .option('--json', 'print the checks as JSON')
  .action(runDoctor);
