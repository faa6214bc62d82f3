import type { Result } from './scenario.ts';
import type { Verdict } from './targets.ts';

export interface Report {
  settings: { messages: number; queues: number; repeats: number; artemis: string };
  machine: { cpu: string; cores: number; memoryGiB: number; node: string; loadAtStart: number };
  scenarios: ScenarioReport[];
}

interface ScenarioReport {
  name: string;
  title: string;
  unit: string;
  broker: string;
  postgres: string;
  results: Result[];
  targets: Verdict[];
}

const FIGURES = ['Range', 'Of baseline', 'Node CPU-s', 'PostgreSQL CPU-s', 'Broker CPU-s'];

const whole = (value: number): string => Math.round(value).toLocaleString('en-US');
const decimal = (value: number): string => (Number.isNaN(value) ? 'n/a' : value.toFixed(2));

function cells({ contender, rate, ratio, cpuSecondsPer100k: cpu, figures }: Result, extra: string[]): string[] {
  const range = `${whole(rate.least)}-${whole(rate.most)}`;
  const others = extra.map((name) => figures[name] ?? Number.NaN);
  return [contender, whole(rate.median), range, ...[ratio, cpu.node, cpu.postgres, cpu.broker, ...others].map(decimal)];
}

/** Markdown that also lines up in a terminal. */
function table({ unit, results }: ScenarioReport): string {
  const extra = [...new Set(results.flatMap(({ figures }) => Object.keys(figures)))];
  const headings = ['Contender', `${unit}/s`, ...FIGURES, ...extra];
  const rows = results.map((result) => cells(result, extra));
  const widths = headings.map((heading, column) =>
    Math.max(heading.length, ...rows.map((row) => row[column]?.length ?? 0)),
  );
  return [headings, widths.map((width) => '-'.repeat(width)), ...rows]
    .map((row) => `| ${row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(' | ')} |`)
    .join('\n');
}

function runsOf({ results }: ScenarioReport): string {
  const runs = results[0]?.samples.length;
  return runs === 1 ? 'one run' : `medians of ${runs}`;
}

function sentence(verdict: Verdict): string {
  const bound = 'least' in verdict ? `at least ${verdict.least}` : `at most ${verdict.most}`;
  return `\n${verdict.label}: ${decimal(verdict.value)}. The target, ${bound}, is ${verdict.isMet ? 'met' : 'MISSED'}.`;
}

export function formatReport({ settings, machine, scenarios }: Report): string {
  return [
    ...scenarios.flatMap((scenario) => [
      `\n${scenario.title} (${scenario.broker}, PostgreSQL ${scenario.postgres}; ${runsOf(scenario)})\n`,
      table(scenario),
      ...scenario.targets.map(sentence),
    ]),
    `\nWith ${whole(settings.messages)} messages in a backlog and ${whole(settings.queues)} queues in a backup. CPU-seconds are per 100,000 of what a table counts.`,
    `${machine.cpu}, ${machine.cores} cores, ${machine.memoryGiB} GiB, Node ${machine.node}; load ${decimal(machine.loadAtStart)} at the start.`,
  ].join('\n');
}
