import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { expect, test } from 'vitest';
import { GENERATED_PAGES, withTables } from '../../scripts/docs/pages.ts';

test.each(GENERATED_PAGES.map((path) => [basename(path), path]))('%s is as `npm run docs` writes it', (_, path) => {
  const page = readFileSync(path, 'utf8');
  expect(page).toBe(withTables(page));
});

test('a stale table is written anew, and the text around it stays', () => {
  const page = withTables('Before\n<!-- generated: enum GapReason -->\n| `GONE` |\n<!-- end -->\nAfter');
  expect(page).toMatch(/^Before\n.*\| `OVERFLOW` \|.*\nAfter$/s);
  expect(page).not.toContain('GONE');
});
