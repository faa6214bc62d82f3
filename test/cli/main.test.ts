import { execFile } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';

function tapline(...args) {
  return new Promise((resolve) => {
    execFile(process.execPath, ['--import', 'tsx', 'src/cli/main.ts', ...args], (error, stdout, stderr) =>
      resolve({ status: error?.code ?? 0, stdout, stderr }),
    );
  });
}

it("prints the package's version", async () => {
  const { version } = JSON.parse(readFileSync('package.json', 'utf8'));
  expect(await tapline('--version')).toEqual({ status: 0, stdout: `${version}\n`, stderr: '' });
});

it.each([
  [[], 'Usage: tapline'],
  [['srve'], 'Did you mean serve?'],
  [['serve'], '--config'],
  [['demo', '--port', '70000'], 'Expected a port'],
])('exits with 2 for the wrong call %j', async (args, words) => {
  expect(await tapline(...args)).toEqual({ status: 2, stdout: '', stderr: expect.stringContaining(words) });
});

it("exits with 1 and prints nothing but a wrong file's problems", async () => {
  const directory = mkdtempSync(join(tmpdir(), 'tapline-cli-'));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  const file = join(directory, 'tapline.yaml');
  writeFileSync(file, 'brokers: []\nlisen: {}\n');
  expect(await tapline('serve', '--config', file)).toEqual({
    status: 1,
    stdout: '',
    stderr: `The configuration has a problem:\n  ${file}:2: lisen: unknown key. Did you mean listen?\n`,
  });
});
