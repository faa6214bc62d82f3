import type { Result } from './measure.ts';

export interface Report {
  settings: { messages: number; repeats: number; artemis: string };
  machine: { cpu: string; cores: number; memoryGiB: number; node: string; loadAtStart: number };
  scenarios: { name: string; title: string; postgres: string; results: Result[] }[];
}

const HEADINGS = ['Contender', 'Messages/s', 'Range', 'Of baseline', 'Node CPU-s', 'PostgreSQL CPU-s', 'Broker CPU-s'];

const whole = (value: number): string => Math.round(value).toLocaleString('en-US');
const decimal = (value: number): string => (Number.isNaN(value) ? 'n/a' : value.toFixed(2));

function cells({ contender, rate, ratio, cpuSecondsPer100k: cpu }: Result): string[] {
  const range = `${whole(rate.least)}-${whole(rate.most)}`;
  return [contender, whole(rate.median), range, ...[ratio, cpu.node, cpu.postgres, cpu.broker].map(decimal)];
}

/** Markdown that also lines up in a terminal. */
function table(rows: string[][]): string {
  const widths = HEADINGS.map((heading, column) =>
    Math.max(heading.length, ...rows.map((row) => row[column]?.length ?? 0)),
  );
  return [HEADINGS, widths.map((width) => '-'.repeat(width)), ...rows]
    .map((row) => `| ${row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(' | ')} |`)
    .join('\n');
}

export function formatReport({ settings, machine, scenarios }: Report): string {
  return [
    ...scenarios.flatMap(({ title, postgres, results }) => [
      `\n${title} (Artemis ${settings.artemis}, PostgreSQL ${postgres})\n`,
      table(results.map(cells)),
    ]),
    `\nMedians of ${settings.repeats}, with ${whole(settings.messages)} messages a run. CPU-seconds are per 100,000 messages.`,
    `${machine.cpu}, ${machine.cores} cores, ${machine.memoryGiB} GiB, Node ${machine.node}; load ${decimal(machine.loadAtStart)} at the start.`,
  ].join('\n');
}
