import { execFile } from 'node:child_process';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect } from 'vitest';
import { parse } from 'yaml';
import { findProgram } from '../../src/sandbox/programs.ts';
import { ROOT, read } from '../docs/blocks.ts';
import { temporaryDirectory } from '../support/directories.ts';

export const RULES_FILE = join(ROOT, 'monitoring/alerts.yaml');
export const RULES = parse(read('monitoring/alerts.yaml')).groups.flatMap(({ rules }) => rules);

export async function promtool(args: string[], input = '') {
  // conda-forge's prometheus comes without it.
  const program = findProgram('promtool');
  if (!program) throw new Error("Found no promtool: install Debian's prometheus.");
  return new Promise<{ status: unknown; output: string }>((resolve) => {
    const child = execFile(program, args, (error, out, err) =>
      resolve({ status: error?.code ?? 0, output: out + err }),
    );
    child.stdin.on('error', () => undefined).end(input);
  });
}

/** One of promtool's unit tests, with a sample a minute. */
export async function testRules(test: object) {
  const file = join(await temporaryDirectory(), 'test.json');
  await writeFile(file, JSON.stringify({ rule_files: [RULES_FILE], tests: [{ interval: '1m', ...test }] }));
  return promtool(['test', 'rules', file]);
}

export const PASSED = { status: 0, output: expect.stringContaining('SUCCESS') };

export const scrapeOf = async (gateway): Promise<string> => (await fetch(new URL('/metrics', gateway.url))).text();

/** Tapline's own samples in a scrape. */
export async function samplesOf(gateway) {
  return [...(await scrapeOf(gateway)).matchAll(/^((tapline_\w+)(.*)) (\S+)$/gm)].map(
    ([, series, name, labels, value]) => ({
      series,
      name,
      labels: Object.fromEntries(
        [...labels.matchAll(/(\w+)=("(?:\\.|[^"\\])*")/g)].map(([, key, text]) => [key, JSON.parse(text)]),
      ),
      value: Number(value),
    }),
  );
}
