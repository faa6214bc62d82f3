import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { temporaryDirectory } from '../support/directories.ts';

const RELEASED = 'schema/released.graphql';

/** What `npm run schema:check` says of the released schema with one edit. */
async function checkWith(before: string, after: string) {
  const current = join(await temporaryDirectory(), 'schema.graphql');
  await writeFile(current, (await readFile(RELEASED, 'utf8')).replace(before, after));
  const child = spawn(process.execPath, ['--import', 'tsx', 'scripts/check-schema.ts', RELEASED, current], {
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const [output, [status]] = await Promise.all([text(child.stdout), once(child, 'close')]);
  return { status, output };
}

test('a removed field fails the check, which names it', async () => {
  expect(await checkWith('  """How far `missed` can be trusted."""\n  accuracy: GapAccuracy!\n', '')).toEqual({
    status: 1,
    output: expect.stringContaining("Breaking: Field 'accuracy' was removed from object type 'Gap'"),
  });
});

test('an added field passes', async () => {
  expect(await checkWith('type Gap {\n', 'type Gap {\n  added: String\n')).toEqual({
    status: 0,
    output: 'Changes since the release: 1, of which 0 breaking.\n',
  });
});
