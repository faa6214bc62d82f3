import type { Result } from './measure.ts';

export interface Report {
  settings: { messages: number; queues: number; repeats: number; artemis: string };
  machine: { cpu: string; cores: number; memoryGiB: number; node: string; loadAtStart: number };
  scenarios: ScenarioReport[];
}

interface ScenarioReport {
  name: string;
  title: string;
  unit: string;
  maxCost: number | null;
  broker: string;
  postgres: string;
  results: Result[];
}

const FIGURES = ['Range', 'Of baseline', 'Node CPU-s', 'PostgreSQL CPU-s', 'Broker CPU-s'];

const whole = (value: number): string => Math.round(value).toLocaleString('en-US');
const decimal = (value: number): string => (Number.isNaN(value) ? 'n/a' : value.toFixed(2));

function cells({ contender, rate, ratio, cpuSecondsPer100k: cpu }: Result): string[] {
  const range = `${whole(rate.least)}-${whole(rate.most)}`;
  return [contender, whole(rate.median), range, ...[ratio, cpu.node, cpu.postgres, cpu.broker].map(decimal)];
}

/** Markdown that also lines up in a terminal. */
function table(unit: string, rows: string[][]): string {
  const headings = ['Contender', `${unit}/s`, ...FIGURES];
  const widths = headings.map((heading, column) =>
    Math.max(heading.length, ...rows.map((row) => row[column]?.length ?? 0)),
  );
  return [headings, widths.map((width) => '-'.repeat(width)), ...rows]
    .map((row) => `| ${row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(' | ')} |`)
    .join('\n');
}

function costs({ maxCost, results }: ScenarioReport): string[] {
  if (maxCost === null) return [];
  return results.slice(1).map(({ contender, ratio }) => {
    const verdict = 1 / ratio <= maxCost ? 'within' : 'OVER';
    return `\n${contender} takes ${decimal(1 / ratio)} times as long as the baseline: ${verdict} the target of ${maxCost}.`;
  });
}

export function formatReport({ settings, machine, scenarios }: Report): string {
  return [
    ...scenarios.flatMap((scenario) => [
      `\n${scenario.title} (${scenario.broker}, PostgreSQL ${scenario.postgres})\n`,
      table(scenario.unit, scenario.results.map(cells)),
      ...costs(scenario),
    ]),
    `\nMedians of ${settings.repeats}, with ${whole(settings.messages)} messages in a backlog and ${whole(settings.queues)} queues in a backup. CPU-seconds are per 100,000 of what a table counts.`,
    `${machine.cpu}, ${machine.cores} cores, ${machine.memoryGiB} GiB, Node ${machine.node}; load ${decimal(machine.loadAtStart)} at the start.`,
  ].join('\n');
}
