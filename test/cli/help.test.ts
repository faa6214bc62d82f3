import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { tapline } from '../comparison/support.ts';

/** They print a log, progress or SDL. */
const WITHOUT_DATA = ['serve', 'schema', 'demo'];

it('every command has --help, --json if it prints data, and each of its options in the manual', async () => {
  const { stdout } = await tapline(['--help']);
  const commands = [...stdout.matchAll(/^ {2}(\w+) \[options\]/gm)].map(([, name]) => name);
  expect(commands).toEqual(
    'init doctor serve schema demo tail trace record replay export plan apply drift backup restore uninstall'.split(
      ' ',
    ),
  );
  expect(stdout).toMatch(/^ {2}queue /m);
  commands.push(...['summary', 'export', 'retry', 'move', 'discard'].map((name) => `queue ${name}`));

  const [common, ...sections] = readFileSync('docs/reference/commands.md', 'utf8').split(/^## /m);
  for (const name of commands) {
    const help = await tapline([...name.split(' '), '--help']);
    expect(help).toEqual({ status: 0, stdout: expect.stringContaining(`Usage: tapline ${name} `), stderr: '' });
    const options = [...help.stdout.matchAll(/^ {2}(?:-\w, )?(--[\w-]+)/gm)].map(([, option]) => option);
    expect(options.includes('--json'), name).toBe(!WITHOUT_DATA.includes(name));
    const manual = common + (sections.find((section) => section.startsWith(`tapline ${name.split(' ')[0]}\n`)) ?? '');
    expect(
      options.filter((option) => !manual.includes(option)),
      name,
    ).toEqual([]);
  }
});
